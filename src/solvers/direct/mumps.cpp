#include "solvers/direct/mumps.hpp"

#include <dmumps_c.h>
#include <zmumps_c.h>

#include "core/connections.hpp"

namespace dspmv {
namespace {

static_assert(std::is_same_v<MUMPS_INT, int>, "dspmv needs a MUMPS with 32-bit indices");

enum class MumpsJob : std::int8_t { end = -2, begin = -1, analyze = 1, factorize = 2, solve = 3 };

/// MUMPS's structure, whose arrays are numbered here as they are in its manual.
template <WideScalar V>
struct MumpsState : std::conditional_t<is_complex<V>, ZMUMPS_STRUC_C, DMUMPS_STRUC_C> {
  static auto* as_own(V* values) { return reinterpret_cast<decltype(MumpsState::a)>(values); }

  int& control(int number) { return this->icntl[number - 1]; }
  [[nodiscard]] int local_info(int number) const { return this->info[number - 1]; }
  [[nodiscard]] int global_info(int number) const { return this->infog[number - 1]; }

  /// Collective. Returns the status, which is the same on all ranks, and negative for an error.
  int run(MumpsJob what) {
    this->job = static_cast<int>(what);
    if constexpr (is_complex<V>) {
      zmumps_c(this);
    } else {
      dmumps_c(this);
    }
    return global_info(1);
  }
};

bool is_short_of_workspace(int status) {
  return std::ranges::count(std::array{-8, -9, -17, -20}, status) > 0;
}

template <WideScalar V>
class MumpsInstance final : public Mumps<V> {
 public:
  MumpsInstance(const Comm& comm, MumpsMatrix<V> matrix)
      : matrix_(std::move(matrix)), connection_(open_connection(comm.handle())), comm_(connection_->comm) {
    mumps_->comm_fortran = MPI_Comm_c2f(comm_.handle());
    mumps_->par = 1;  // rank 0 works too
    mumps_->sym = matrix_.is_symmetric ? 2 : 0;
    require_success(mumps_->run(MumpsJob::begin), "start");
    connection_->on_closing = [mumps = mumps_] { mumps->run(MumpsJob::end); };

    for (const int stream : {1, 2, 3, 4}) mumps_->control(stream) = 0;
    mumps_->control(6) = matrix_.is_on_root ? 5 : 0;  // match for the largest product, which also yields scales
    mumps_->control(13) = 1;                          // no ScaLAPACK for the last front, since it finds no null pivots
    mumps_->control(24) = 1;                          // find null pivots, and go on
    mumps_->control(28) = 1;                          // order on rank 0
    if (matrix_.takes_new_values) mumps_->control(8) = 8;  // scale each set of values by iterating
    show_matrix();
  }

  MumpsInstance(const MumpsInstance&) = delete;
  MumpsInstance& operator=(const MumpsInstance&) = delete;
  ~MumpsInstance() override { connection_->is_abandoned = true; }

  double analyze(Ordering ordering) override {
    mumps_->control(7) = ordering == Ordering::minimum_degree ? 6 : 4;  // QAMD, which sets dense rows aside, or PORD
    constexpr int structurally_singular = -6;
    if (mumps_->run(MumpsJob::analyze) == structurally_singular) {
      mumps_->control(6) = 0;  // there is no matching
      mumps_->control(8) = 8;  // so scale by iterating, with care
      mumps_->run(MumpsJob::analyze);
    }
    require_success(mumps_->global_info(1), "order the matrix");
    const Count size = mumps_->local_info(8);
    workspace_size_ = size < 0 ? -size * million : size;
    bytes_ = static_cast<double>(mumps_->local_info(15) + 1) * million;
    return mumps_->rinfog[0];
  }

  [[nodiscard]] double bytes() const override { return bytes_; }

  [[nodiscard]] bool has_workspace() const override { return !workspace_.empty(); }
  void set_values(std::span<const V> values) override { std::ranges::copy(values, matrix_.entries.values.begin()); }

  std::optional<Pivots> try_to_factorize() override {
    provide_workspace();
    const int status = mumps_->run(MumpsJob::factorize);
    if (is_short_of_workspace(status) && mumps_->control(14) < million) {
      workspace_ = UninitializedVector<V>();
      workspace_size_ *= 2;
      bytes_ *= 2;
      mumps_->control(14) = (2 * mumps_->control(14)) + 100;  // the percentage that its own arrays get to spare
      return std::nullopt;
    }
    require_success(status, "factorise the matrix");
    if (!matrix_.takes_new_values) matrix_.entries = {};
    show_matrix();
    return Pivots{mumps_->global_info(28), mumps_->global_info(12)};
  }

  void solve(std::span<V> columns, int width, bool transposes) override {
    mumps_->control(9) = transposes ? 0 : 1;
    mumps_->rhs = mumps_->as_own(columns.data());
    mumps_->nrhs = width;
    mumps_->lrhs = matrix_.order;
    require_success(mumps_->run(MumpsJob::solve), "solve with the factors");
  }

 private:
  static constexpr Count million = 1'000'000;  // the unit of a size that is given as negative

  void show_matrix() {
    auto& [rows, columns, values] = matrix_.entries;
    mumps_->n = matrix_.order;
    mumps_->control(18) = matrix_.is_on_root ? 0 : 3;
    (matrix_.is_on_root ? mumps_->nnz : mumps_->nnz_loc) = std::ssize(values);
    (matrix_.is_on_root ? mumps_->irn : mumps_->irn_loc) = rows.data();
    (matrix_.is_on_root ? mumps_->jcn : mumps_->jcn_loc) = columns.data();
    (matrix_.is_on_root ? mumps_->a : mumps_->a_loc) = mumps_->as_own(values.data());
  }

  /// The factors lie in an array of ours, so that they go with this object, and need not wait for its connection.
  void provide_workspace() {
    const Count millions = std::max<Count>(1, ceil_div(workspace_size_, million));
    collectively(comm_, [&] { workspace_.resize(millions * million); });
    mumps_->wk_user = mumps_->as_own(workspace_.data());
    mumps_->lwk_user = static_cast<int>(-millions);
  }

  void require_success(int status, std::string_view task) const {
    if (status >= 0) return;
    const bool is_out_of_memory = status == -5 || status == -7 || status == -13;
    throw SharedError(failure("MUMPS could not {}{} (its INFOG(1) is {}, and INFOG(2) is {})", task,
                              is_out_of_memory ? ": out of host memory; use more nodes, or an iterative method" : "",
                              status, mumps_->global_info(2)));
  }

  MumpsMatrix<V> matrix_;
  std::shared_ptr<Connection> connection_;
  Comm comm_;
  std::shared_ptr<MumpsState<V>> mumps_ = std::make_shared<MumpsState<V>>();
  UninitializedVector<V> workspace_;
  Count workspace_size_ = 0;
  double bytes_ = 0;
};

}  // namespace

template <WideScalar V>
std::unique_ptr<Mumps<V>> open_mumps(const Comm& comm, MumpsMatrix<V> matrix) {
  return std::make_unique<MumpsInstance<V>>(comm, std::move(matrix));
}

std::string mumps_version() {
  return MUMPS_VERSION;
}

DSPMV_INSTANTIATE_WIDE(open_mumps);

}  // namespace dspmv
