//===- Arrays.h - Between Python's arrays and tensor handles ----*- C++ -*-===//

#ifndef LANEWISE_PYTHON_ARRAYS_H
#define LANEWISE_PYTHON_ARRAYS_H

#include "lanewise/runtime.h"

#include <nanobind/ndarray.h>

namespace lanewise::python {

/// Keeps the memory of a buffer or a DLPack tensor in place.
using Array = nanobind::ndarray<nanobind::ro>;

/// Each gives an invalid array if `object` has no such memory on the CPU.
Array borrowForReading(nanobind::handle object);
Array borrowForWriting(nanobind::handle object);

/// Whether `array` is aligned to its element, and takes no negative stride.
bool fitsHandle(const Array &array);

/// A dense and aligned copy.
Array copy(const Array &array);

/// Sets all of `tensor` but its quantization, or else gives a status.
lanewise_status point(lanewise_tensor &tensor, const Array &array);

/// Makes NumPy arrays of one type.
class ArrayMaker {
public:
  explicit ArrayMaker(int32_t type);

  nanobind::handle getDtype() const { return dtype; }

  /// Gives a dense `tensor` its data, which the result owns.
  nanobind::object allocate(lanewise_tensor &tensor) const;

private:
  nanobind::object empty, dtype;
};

} // namespace lanewise::python

#endif // LANEWISE_PYTHON_ARRAYS_H
