#include "io/hdf5/binsparse_writer.hpp"

#include <limits>

#include <nlohmann/json.hpp>

#include "io/hdf5/writer.hpp"

namespace dspmv::binsparse {
namespace {

template <Scalar T>
class CsrWriter final : public RowWriter<Wide<T>> {
 public:
  CsrWriter(const Comm& comm, const std::string& path, const RowShare<Wide<T>>& share, const std::string& provenance)
      : file_(comm, path, provenance), row_(share.first_row), entry_(share.first_entry) {
    const bool is_narrow = share.shape.cols <= std::numeric_limits<LocalIndex>::max();
    const char* value_type = by_type<T>("float32", "float64", "complex[float32]", "complex[float64]");
    const nlohmann::ordered_json descriptor{
        {"version", "0.1"},
        {"format", "CSR"},
        {"shape", {share.shape.rows, share.shape.cols}},
        {"number_of_stored_values", share.entries},
        {"data_types", {{pointers, "int64"}, {columns, is_narrow ? "int32" : "int64"}, {values, value_type}}}};
    file_.add_attribute("binsparse", nlohmann::ordered_json{{"binsparse", descriptor}}.dump());
    file_.add_dataset<Count>(pointers, share.shape.rows + 1);
    is_narrow ? file_.add_dataset<LocalIndex>(columns, share.entries)
              : file_.add_dataset<Index>(columns, share.entries);
    file_.add_dataset<Real<T>>(values, share.entries * parts_in<T>);
    on_root(comm, [&] { file_.write<Count>(pointers, 0, std::array<Count, 1>{0}); });
  }

  void append(const GlobalCsr<Wide<T>>& rows) override {
    std::vector<Count> ends(rows.starts.begin() + 1, rows.starts.end());
    for (Count& end : ends) end += entry_;
    file_.write<Count>(pointers, row_ + 1, ends);
    file_.write<Index>(columns, entry_, rows.columns);
    file_.write(values, entry_ * parts_in<T>, parts_of(std::span(rows.values)));
    row_ += rows.rows();
    entry_ += rows.entries();
  }

  void close() override { file_.close(); }

 private:
  static constexpr const char* pointers = "pointers_to_1";
  static constexpr const char* columns = "indices_1";
  static constexpr const char* values = "values";

  hdf5::NewFile file_;
  Index row_;
  Count entry_;
};

}  // namespace

template <Scalar T>
std::unique_ptr<RowWriter<Wide<T>>> create_matrix(const Comm& comm, const std::string& path,
                                                  const RowShare<Wide<T>>& share, const std::string& provenance) {
  return std::make_unique<CsrWriter<T>>(comm, path, share, provenance);
}

DSPMV_INSTANTIATE(create_matrix);

}  // namespace dspmv::binsparse
