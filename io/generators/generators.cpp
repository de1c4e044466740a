#include "io/generators/generators.hpp"

namespace dspmv::gen {
namespace {

std::unique_ptr<MatrixSource> generate_kind(Recipe& recipe) {
  const std::string& kind = recipe.kind();
  if (kind == "poisson5") return poisson(recipe, 2, Reach::star);
  if (kind == "poisson9") return poisson(recipe, 2, Reach::box);
  if (kind == "poisson7") return poisson(recipe, 3, Reach::star);
  if (kind == "poisson27") return poisson(recipe, 3, Reach::box);
  if (kind == "anisotropic") return anisotropic(recipe);
  if (kind == "diffusion") return diffusion(recipe);
  if (kind == "convection") return convection(recipe);
  if (kind == "elasticity") return elasticity(recipe);
  if (kind == "fem3") return fem3(recipe);
  if (kind == "heisenberg") return heisenberg(recipe);
  if (kind == "hofstadter") return hofstadter(recipe);
  if (kind == "band") return band(recipe);
  if (kind == "uniform") return uniform(recipe);
  if (kind == "arrow") return arrow(recipe);
  if (kind == "rmat") return rmat(recipe);
  throw recipe.error(
      "no such generator; there are poisson5, poisson9, poisson7, poisson27, anisotropic, diffusion, convection, "
      "elasticity, fem3, heisenberg, hofstadter, band, arrow, rmat, uniform and tile");
}

}  // namespace

std::unique_ptr<MatrixSource> generate(Recipe& recipe) {
  return with_any_phases(recipe, generate_kind(recipe));
}

template <WideScalar V>
std::vector<Count> RowGenerator<V>::row_starts(Range rows) const {
  std::vector<Count> starts(rows.size() + 1);
  for (Index i = 0; i < rows.size(); ++i) starts[i + 1] = starts[i] + length(rows.begin + i);
  return starts;
}

template <WideScalar V>
void RowGenerator<V>::fill_block(Range rows, GlobalCsr<V>& block) const {
  for (Index i = 0; i < rows.size(); ++i) {
    const Count first = block.starts[i] - block.starts.front();
    const Count size = block.starts[i + 1] - block.starts[i];
    fill(rows.begin + i, std::span(block.columns).subspan(first, size), std::span(block.values).subspan(first, size));
  }
}

DSPMV_INSTANTIATE_WIDE_CLASS(RowGenerator);

}  // namespace dspmv::gen
