//===- ArcTangent.h - A polynomial for the arc tangent ----------*- C++ -*-===//

#ifndef LANEWISE_SUPPORT_ARCTANGENT_H
#define LANEWISE_SUPPORT_ARCTANGENT_H

namespace lanewise {

/// On [0, 1], `atan(t)` is `t + t³ p(t²)` to within 3e-9. These are the
/// coefficients of `p`, highest power first, from a least-squares fit.
inline constexpr double arcTangentCoefficients[] = {
    -0.00178897672, 0.0108975274, -0.0311544109, 0.0579444654, -0.0840344876,
    0.109525234,    -0.142643914, 0.199985728,   -0.333333015};

} // namespace lanewise

#endif // LANEWISE_SUPPORT_ARCTANGENT_H
