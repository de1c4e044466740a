// The order of the numbers in files that exist. It never changes, whatever becomes of the solvers' states.

#include "io/output/checkpoint_format_1.hpp"

namespace dspmv {
namespace {

class Format1 {
 public:
  explicit Format1(std::span<const double> numbers) : unread_(numbers) {}

  std::optional<CheckpointFields> result() && {
    return is_cut_short_ || !unread_.empty() ? std::nullopt : std::optional(std::move(fields_));
  }

  void read_search() {
    take("", {"widest", "capacity"});
    take("space.filter.", {"degree", "top", "far", "center", "radius"});
    take("space.", {"random", "random", "locked", "size", "kept", "width", "is_one_sided", "products", "patience"});
    take_list("space.projected", std::pow(fields_["space.size"].front(), 2));
    take_list("space.coupling", std::pow(fields_["space.width"].front(), 2));
    take_optional("tolerance");
    take("", {"norm", "stage"});
    take_list("values", next());
    take_list("residuals", next());
    for (const char* test : {"is_missing.upper", "is_missing.lower", "has_tie.upper", "has_tie.lower"}) {
      take(fmt::format("probe.{}.", test), {"bar", "growth_left", "pivot", "beta"});
    }
    take("", {"probe.guards", "probe.moves", "is_promised", "setbacks", "splits_tie", "skipped_survey"});
    take_optional("ending");
    take_history();
  }

  void read_power() {
    take_list("values", next());
    take_list("residuals", next());
    take("", {"norm", "iterations"});
    take_history();
    take("", {"steps_per_look"});
    take_optional("good_residual");
    take_optional("tolerance");
    take("", {"has_settled"});
    if (unread_.empty()) return;  // the earliest files end here
    take("", {"steps", "log_growth"});
    take_list("left.values", next());
    take_list("left.residuals", next());
  }

  void read_lsqr() {
    take("u_update.", {"of_product", "of_u"});
    skip(6);  // the weights of v, x and w
    take("recurrence.", {"steps"});
    skip(1);  // that it has begun
    take("recurrence.", {"alpha", "beta", "rho_bar", "phi_bar", "b_squares", "d_squares"});
    skip(2);  // two ratios of those
    take("", {"start_norm", "matrix_norm", "condition"});
    take_history();
    if (unread_.empty()) {                                                      // the earliest files end here
      fields_["recurrence.longest_squares"] = fields_["recurrence.d_squares"];  // an upper bound
      return;
    }
    take("recurrence.", {"longest_squares", "overlap", "lowest"});
    take("schedule.", {"stage", "first_step", "tolerance", "enough_steps", "residual_goal", "gradient_goal",
                       "least_to_correct", "least_excess", "change", "setbacks"});
    take("", {"least_singular_value", "probed"});
  }

 private:
  double next() {
    is_cut_short_ = is_cut_short_ || unread_.empty();
    if (is_cut_short_) return 0;
    return std::exchange(unread_, unread_.subspan(1)).front();
  }

  void skip(int count) {
    for (int i = 0; i < count; ++i) next();
  }

  void take(const std::string& prefix, std::initializer_list<const char*> names) {
    for (const char* name : names) fields_[prefix + name].push_back(next());
  }

  void take_list(const char* name, double size) {
    std::vector<double>& list = fields_[name];
    while (static_cast<double>(list.size()) < size && !is_cut_short_) list.push_back(next());
  }

  void take_optional(const char* name) {
    const double size = next();
    take_list(name, size);
    if (size == 0) skip(1);
  }

  void take_history() {
    take("history.", {"size"});
    for (auto left = static_cast<Count>(fields_["history.size"].front()); left > 0 && !is_cut_short_; --left) {
      take("history.", {"activity", "iterations", "converged", "residual"});
    }
    take("history.", {"seen", "stride"});
  }

  std::span<const double> unread_;
  bool is_cut_short_ = false;
  CheckpointFields fields_;
};

}  // namespace

std::optional<CheckpointFields> name_format_1_fields(const CheckpointHeader& header, std::span<const double> numbers) {
  const auto says = [&](const char* what, const char* value) {
    return header.problem.contains(what) && header.problem.at(what) == value;
  };
  Format1 file(numbers);
  if (says("job", "lsqr")) {
    file.read_lsqr();
  } else {
    says("--method", "power") ? file.read_power() : file.read_search();
  }
  return std::move(file).result();
}

}  // namespace dspmv
