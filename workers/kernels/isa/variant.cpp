#include "workers/kernels/isa/variant.h"

namespace rbc::kernels {

std::unique_ptr<Scanner> prepare_variant(const Variant& variant, const Part& part) {
  const Filter filter = make_filter(part.target);
  const auto share = []<class F>(const F& chosen) -> std::shared_ptr<const void> {
    return std::make_shared<F>(chosen);
  };
  return make_scanner(variant.sieves[filter.index()], part.space, std::visit(share, filter));
}

}  // namespace rbc::kernels
