//===- BoxFunction.cpp - The header's way back to a frame -----------------===//

#include "BoxFunction.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace lanewise {

using lw::Framing;

static void writeAffineBody(raw_ostream &out, const Framing &framing) {
  out << formatv(R"(  float around[4] = {{0, 0, 0, 0};
  int corner, i;
  for (corner = 0; corner < 4; ++corner) {{
    float x = box[corner % 2 * 2] * {0}.0f - 0.5f;
    float y = box[corner / 2 * 2 + 1] * {1}.0f - 0.5f;
    for (i = 0; i < 2; ++i) {{
      float place = matrix[3 * i] * x + matrix[3 * i + 1] * y + matrix[3 * i + 2] + 0.5f;
      if (corner == 0 || place < around[i]) around[i] = place;
      if (corner == 0 || place > around[i + 2]) around[i + 2] = place;
    }
  }
  for (i = 0; i < 4; ++i) box[i] = around[i];
)",
                 framing.inputWidth, framing.inputHeight);
}

/// C statements that adjust `start`, `length`, `before` and `count` for the
/// fit. They round as the graph that `--image` builds does.
static StringRef getFitting(const Framing &framing) {
  if (framing.fit == Framing::Fit::Letterbox)
    return R"(    double shown = length * picture[1 - i] / sides[1 - axis];
    if (shown < count) count = shown < 1 ? 1 : (double)(long)(shown + 0.5);
    before = (double)(long)((picture[i] - count) / 2);
)";
  if (framing.fit == Framing::Fit::Stretch)
    return "";
  if (framing.region == Framing::Region::Box)
    return R"(    double kept = sides[1 - axis] * picture[i] / picture[1 - i];
    if (kept < length) length = kept;
    start += (sides[axis] - length) / 2;
)";
  return R"(    double kept = sides[1 - axis] * picture[i] / picture[1 - i];
    if (kept < length) length = kept < 1 ? 1 : (double)(long)(kept + 0.5);
    start = (double)(long)((sides[axis] - length + flips[i]) / 2);
)";
}

static void writeFittedBody(raw_ostream &out, const Framing &framing) {
  bool hasBox = framing.region == Framing::Region::Box;
  auto getSide = [&](int axis, int64_t fixed, StringRef open) -> std::string {
    if (hasBox)
      return formatv("(double)(region[{0}] - region[{1}])", axis + 2, axis);
    return fixed ? std::to_string(fixed) : ("(double)" + open).str();
  };
  out << formatv(R"(  static const double picture[2] = {{{0}, {1}};
  static const int flips[2] = {{{2}, {3}};
  double sides[2], edges[4];
  int i;
  sides[0] = {4};
  sides[1] = {5};
  for (i = 0; i < 4; ++i) edges[i] = (double)box[i] * picture[i % 2];
  for (i = 0; i < 2; ++i) {{
    int axis = {6};
    double start = {7}, length = sides[axis], before = 0, count = picture[i];
{8}    box[axis] = (float)(start + length / count *
                        (flips[i] ? before + count - edges[i + 2] : edges[i] - before));
    box[axis + 2] = (float)(start + length / count *
                            (flips[i] ? before + count - edges[i] : edges[i + 2] - before));
  }
)",
                 framing.inputWidth, framing.inputHeight,
                 int(framing.flipsColumns()), int(framing.flipsRows()),
                 getSide(0, framing.frameWidth, "frame_width"),
                 getSide(1, framing.frameHeight, "frame_height"),
                 framing.transposes() ? "1 - i" : "i",
                 hasBox ? "(double)region[axis]" : "0", getFitting(framing));
}

void writeBoxFunction(raw_ostream &out, const Twine &name,
                      const Framing &framing) {
  bool isAffine = framing.region == Framing::Region::Affine;
  out << R"(/* Takes a box's left, top, right and bottom, as fractions of the picture that the
 * model sees, and replaces them by pixels of the frame. They may lie outside it. */
static inline void )"
      << name << "(float box[4]";
  if (isAffine)
    out << ", const float matrix[6]";
  else if (framing.region == Framing::Region::Box)
    out << ", const float region[4]";
  else
    out << (framing.frameWidth ? "" : ", size_t frame_width")
        << (framing.frameHeight ? "" : ", size_t frame_height");
  out << ") {\n";
  (isAffine ? writeAffineBody : writeFittedBody)(out, framing);
  out << "}\n\n";
}

} // namespace lanewise
