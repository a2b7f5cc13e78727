//===- Arrays.cpp - Between Python's arrays and tensor handles ------------===//

#include "Arrays.h"

#include <algorithm>
#include <vector>

namespace nb = nanobind;

namespace lanewise::python {

namespace {

using Code = nb::dlpack::dtype_code;

struct ElementType {
  lanewise_type type;
  Code code;
  const char *name;
};

constexpr ElementType elementTypes[] = {
    {LANEWISE_FLOAT32, Code::Float, "float32"},
    {LANEWISE_FLOAT16, Code::Float, "float16"},
    {LANEWISE_FLOAT64, Code::Float, "float64"},
    {LANEWISE_INT8, Code::Int, "int8"},
    {LANEWISE_INT16, Code::Int, "int16"},
    {LANEWISE_INT32, Code::Int, "int32"},
    {LANEWISE_INT64, Code::Int, "int64"},
    {LANEWISE_UINT8, Code::UInt, "uint8"},
    {LANEWISE_UINT16, Code::UInt, "uint16"},
    {LANEWISE_UINT32, Code::UInt, "uint32"},
    {LANEWISE_UINT64, Code::UInt, "uint64"},
    {LANEWISE_BOOL, Code::Bool, "bool"}};

} // namespace

template <typename... Access>
static Array tryImport(nb::handle object) {
  nb::ndarray<nb::device::cpu, Access...> array;
  return nb::try_cast(object, array, /*convert=*/false) ? Array(array)
                                                        : Array();
}

Array borrowForReading(nb::handle object) { return tryImport<nb::ro>(object); }
Array borrowForWriting(nb::handle object) { return tryImport<>(object); }

/// A stride that is never taken may be anything.
static int64_t getStride(const Array &array, size_t axis) {
  return array.shape(axis) > 1 && array.size() > 0 ? array.stride(axis) : 0;
}

bool fitsHandle(const Array &array) {
  for (size_t axis = 0; axis < array.ndim(); ++axis)
    if (getStride(array, axis) < 0)
      return false;
  return uintptr_t(array.data()) % std::max<size_t>(array.itemsize(), 1) == 0;
}

Array copy(const Array &array) {
  std::vector<size_t> shape(array.shape_ptr(),
                            array.shape_ptr() + array.ndim());
  nb::ndarray<nb::numpy, nb::ro> view(array.data(), shape.size(), shape.data(),
                                      {}, array.stride_ptr(), array.dtype());
  return borrowForReading(view.cast(nb::rv_policy::reference).attr("copy")());
}

lanewise_status point(lanewise_tensor &tensor, const Array &array) {
  nb::dlpack::dtype dtype = array.dtype();
  const ElementType *element =
      std::ranges::find_if(elementTypes, [&](const ElementType &known) {
        return dtype.code == uint8_t(known.code) && dtype.lanes == 1 &&
               dtype.bits == 8 * lanewise_type_bytes(known.type);
      });
  if (element == std::end(elementTypes))
    return LANEWISE_WRONG_TYPE;
  if (array.ndim() > LANEWISE_MAX_RANK)
    return LANEWISE_WRONG_SHAPE;
  tensor.data = const_cast<void *>(array.data());
  tensor.type = element->type;
  tensor.rank = array.ndim();
  for (int32_t i = 0; i < tensor.rank; ++i) {
    tensor.shape[i] = array.shape(i);
    tensor.strides[i] = getStride(array, i);
  }
  return LANEWISE_OK;
}

ArrayMaker::ArrayMaker(int32_t type) {
  nb::module_ numpy = nb::module_::import_("numpy");
  empty = numpy.attr("empty");
  dtype = numpy.attr("dtype")(
      std::ranges::find(elementTypes, type, &ElementType::type)->name);
}

nb::object ArrayMaker::allocate(lanewise_tensor &tensor) const {
  nb::list shape;
  for (int32_t i = 0; i < tensor.rank; ++i)
    shape.append(tensor.shape[i]);
  nb::object array = empty(shape, dtype);
  Py_buffer buffer;
  if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_WRITABLE))
    throw nb::python_error();
  // Nobody else knows the array yet, so its memory stays where it is.
  tensor.data = buffer.buf;
  PyBuffer_Release(&buffer);
  return array;
}

} // namespace lanewise::python
