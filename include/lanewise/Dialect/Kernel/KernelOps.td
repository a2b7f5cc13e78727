//===- KernelOps.td - The kernel form ----------------------*- tablegen -*-===//

#ifndef LANEWISE_DIALECT_KERNEL_KERNELOPS_TD
#define LANEWISE_DIALECT_KERNEL_KERNELOPS_TD

include "lanewise/Dialect/Kernel/KernelDialect.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/BuiltinAttributes.td"
include "mlir/IR/EnumAttr.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "mlir/Interfaces/ViewLikeInterface.td"

def Kernel_Combiner : I32EnumAttr<"Combiner", "how a reduction joins values", [
    I32EnumAttrCase<"Add", 0, "add">,
    I32EnumAttrCase<"Mul", 1, "mul">,
    I32EnumAttrCase<"Max", 2, "max">,
    I32EnumAttrCase<"Min", 3, "min">,
    I32EnumAttrCase<"UMax", 4, "umax">,
    I32EnumAttrCase<"UMin", 5, "umin">,
    I32EnumAttrCase<"MaxNum", 6, "maxnum">,
    I32EnumAttrCase<"MinNum", 7, "minnum">]> {
  let cppNamespace = "::lanewise::lwk";
}

def Kernel_NestOp : Kernel_Op<"nest", [
    AttrSizedOperandSegments, RecursiveMemoryEffects, SingleBlock, NoTerminator,
    NoRegionArguments]> {
  let summary = "Runs a scalar body at every point of an iteration space";
  let description = [{
    The maps and sets in the body take the point's coordinates as their
    dimensions. Scalar constants may be defined inside or outside of the body.

    The points are independent, and may run in any order or at once: no two
    write one element, and none reads what another writes. `sequential` gives
    that liberty up for one dimension. Points that differ only along it run in
    order, and each sees what those before it wrote.

    A point's loads come before its stores. Each buffer is a view of one known
    place, never a choice between two, so that its name says what it overlaps.

    With `range`, only a part of the points runs, such as a strip or a thread's
    share. It has a beginning and an end for each dimension listed in `along`.
    `about` says how long each range usually is, for estimates of cost.

    ```mlir
    lwk.nest [14, 32] {
      %max = lwk.reduce max over [3] : f32 {
        %v = lwk.load %x at affine_map<(w, c, k) -> (w + k - 1, c)>
            within affine_set<(w, c, k) : (w + k - 1 >= 0, 14 - w - k >= 0)>
            else 0xFF800000 : f32 : memref<14x32xf32> -> f32
        lwk.yield %v : f32
      }
      lwk.store %max, %y at affine_map<(w, c) -> (w, c)> : memref<14x32xf32>
    }
    ```
  }];
  let arguments = (ins Variadic<Index>:$dynamicExtents,
                       DenseI64ArrayAttr:$staticExtents,
                       Variadic<Index>:$range,
                       DefaultValuedAttr<DenseI64ArrayAttr, "{}">:$rangeDims,
                       DefaultValuedAttr<DenseI64ArrayAttr, "{}">:$usualLengths,
                       OptionalAttr<I64Attr>:$sequentialDim);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    custom<DynamicIndexList>($dynamicExtents, $staticExtents)
    (`range` $range^ `along` $rangeDims `about` $usualLengths)?
    (`sequential` $sequentialDim^)? attr-dict-with-keyword $region
  }];
  let builders = [OpBuilder<(ins "::llvm::ArrayRef<::mlir::OpFoldResult>":$extents)>];
  let extraClassDeclaration = [{
    unsigned getRank() { return getStaticExtents().size(); }
    ::llvm::SmallVector<::mlir::OpFoldResult> getExtents();
    void setExtents(::llvm::ArrayRef<::mlir::OpFoldResult> extents);
    /// The beginning and the end along `dim`, or nothing if all of it runs.
    ::mlir::ValueRange getRangeOf(unsigned dim);
    /// Takes the place of any earlier range along `dim`, and is listed last.
    void setRangeOf(unsigned dim, ::mlir::Value begin, ::mlir::Value end,
                    int64_t usualLength);
    /// The static extents, with the usual length of each range in its place.
    ::llvm::SmallVector<int64_t> getUsualExtents();
  }];
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
}

def Kernel_ReduceOp : Kernel_Op<"reduce", [
    RecursiveMemoryEffects, SingleBlock, NoRegionArguments,
    HasParent<"NestOp">]> {
  let summary = "Combines what its body yields over further dimensions";
  let description = [{
    Inside the body, maps and sets have the nest's dimensions and then these.
    Each result starts from the combiner's identity. Integer sums wrap; `max`
    and `min` are signed on integers and propagate NaN on floats.

    The order of a float sum depends only on `extents` and on how the loads move
    along them, which fusion preserves.
  }];
  let arguments = (ins Kernel_Combiner:$combiner, DenseI64ArrayAttr:$extents,
                       Variadic<Index>:$dynamicExtents);
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $combiner `over` custom<DynamicIndexList>($dynamicExtents, $extents) attr-dict
    `:` type($results) $region
  }];
  let builders = [OpBuilder<(ins "::mlir::TypeRange":$types, "Combiner":$combiner,
                                 "::llvm::ArrayRef<int64_t>":$extents), [{
    build($_builder, $_state, types, combiner, extents, ::mlir::ValueRange());
  }]>];
  let extraClassDeclaration = [{
    ::llvm::SmallVector<::mlir::OpFoldResult> getMixedExtents();
    void setMixedExtents(::llvm::ArrayRef<::mlir::OpFoldResult> extents);
    bool isOpen() { return !getDynamicExtents().empty(); }
  }];
  let hasRegionVerifier = 1;
}

def Kernel_YieldOp : Kernel_Op<"yield", [Pure, Terminator, HasParent<"ReduceOp">]> {
  let summary = "Gives a reduction its next terms";
  let arguments = (ins Variadic<AnyType>:$terms);
  let assemblyFormat = "$terms attr-dict `:` type($terms)";
}

def Kernel_LoadOp : Kernel_Op<"load"> {
  let summary = "Reads the element that a map gives for the current point";
  let description = [{
    The map is linear. Its symbols are `indices`. One that is computed in the body
    makes the load a gather. At a point outside `guard` nothing is read, and the
    result is `fill`.
  }];
  let arguments = (ins Arg<AnyMemRef, "", [MemRead]>:$buffer,
                       Variadic<Index>:$indices, AffineMapAttr:$map,
                       OptionalAttr<Builtin_IntegerSetAttr>:$guard,
                       OptionalAttr<TypedAttrInterface>:$fill);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $buffer (`[` $indices^ `]`)? `at` $map (`within` $guard^ `else` $fill)?
    attr-dict `:` type($buffer) `->` type($result)
  }];
  let builders = [OpBuilder<(ins "::mlir::Value":$buffer, "::mlir::AffineMap":$map)>];
  let hasVerifier = 1;
}

def Kernel_StoreOp : Kernel_Op<"store", [
    HasParent<"NestOp">,
    TypesMatchWith<"the value is an element of the buffer", "buffer", "value",
                   "::llvm::cast<::mlir::MemRefType>($_self).getElementType()">]> {
  let summary = "Writes the element that a map gives for the current point";
  let description = [{
    The map is linear. Its symbols are `indices`, which are defined outside the
    nest, and so shift all points alike.
  }];
  let arguments = (ins AnyType:$value, Arg<AnyMemRef, "", [MemWrite]>:$buffer,
                       AffineMapAttr:$map, Variadic<Index>:$indices);
  let assemblyFormat = [{
    $value `,` $buffer (`[` $indices^ `]`)? `at` $map attr-dict `:` type($buffer)
  }];
  let builders = [OpBuilder<(ins "::mlir::Value":$value, "::mlir::Value":$buffer,
                                 "::mlir::AffineMap":$map), [{
    build($_builder, $_state, value, buffer, map, ::mlir::ValueRange());
  }]>];
  let hasVerifier = 1;
}

def Kernel_WordOp : Kernel_Op<"word", [Pure]> {
  let summary = "Four or eight bytes as one integer, the first in its low bits";
  let description = [{
    Loaded bytes that lie together become one load, and others are interleaved.
  }];
  let arguments = (ins Variadic<I8>:$bytes);
  let results = (outs AnyTypeOf<[I32, I64]>:$result);
  let assemblyFormat = "$bytes attr-dict `:` type($result)";
  let extraClassDeclaration = [{
    ::mlir::Value getFirst() { return getBytes().front(); }
  }];
  let hasVerifier = 1;
}

def Kernel_IndexOp : Kernel_Op<"index", [NoMemoryEffect]> {
  let summary = "A linear function of the current point";
  let arguments = (ins AffineMapAttr:$map);
  let results = (outs Index:$result);
  let assemblyFormat = "$map attr-dict";
  let hasVerifier = 1;
}

def Kernel_InsideOp : Kernel_Op<"inside", [NoMemoryEffect]> {
  let summary = "Whether the current point meets a set of linear inequalities";
  let arguments = (ins Builtin_IntegerSetAttr:$guard);
  let results = (outs I1:$result);
  let assemblyFormat = "$guard attr-dict";
  let hasVerifier = 1;
}

def Kernel_DataOp : Kernel_Op<"data", [Pure]> {
  let summary = "A read-only buffer with known contents";
  let arguments = (ins ElementsAttr:$value);
  let results = (outs AnyStaticShapeMemRef:$result);
  let assemblyFormat = "$value attr-dict `->` type($result)";
  let builders = [OpBuilder<(ins "::mlir::ElementsAttr":$value)>];
  let extraClassDeclaration = [{
    /// The contents as they lie in memory.
    ::std::vector<char> getBytes();
    /// The same without a copy. A splat has only one element.
    ::llvm::ArrayRef<char> getStoredBytes();
  }];
}

class Kernel_ViewLikeOp<string mnemonic, list<Trait> traits = []>
    : Kernel_Op<mnemonic, traits # [Pure, ViewLikeOpInterface]> {
  let extraClassDeclaration = [{
    ::mlir::Value getViewSource() { return getSource(); }
  }];
}

def Kernel_ViewOp : Kernel_ViewLikeOp<"view", [AttrSizedOperandSegments]> {
  let summary = "A buffer under another shape";
  let description = [{
    The first dimensions have `strides`, in elements. The others are dense.
  }];
  let arguments = (ins AnyMemRef:$source, Variadic<Index>:$dynamicSizes,
                       Variadic<Index>:$strides);
  let results = (outs AnyMemRef:$result);
  let assemblyFormat = [{
    $source (`[` $dynamicSizes^ `]`)? (`strides` `[` $strides^ `]`)? attr-dict
    `:` type($source) `to` type($result)
  }];
}

def Kernel_PartOp : Kernel_ViewLikeOp<"part"> {
  let summary = "Consecutive elements of a dense buffer, to hand to a kernel";
  let arguments = (ins AnyMemRef:$source, I64Attr:$offset);
  let results = (outs AnyStaticShapeMemRef:$result);
  let assemblyFormat = [{
    $source `from` $offset attr-dict `:` type($source) `to` type($result)
  }];
  let hasVerifier = 1;
}

def Kernel_WindowOp : Kernel_ViewLikeOp<"window"> {
  let summary = "A buffer that begins at another element";
  let description = [{
    Element `i` of the result is element `i - origin` of `source`. The result's
    other elements exist nowhere, and must not be touched. So a short buffer can
    hold the part in use of a long one, and a negative origin gives a slice.
  }];
  let arguments = (ins AnyStaticShapeMemRef:$source, Index:$origin);
  let results = (outs AnyStaticShapeMemRef:$result);
  let assemblyFormat = [{
    $source `at` $origin attr-dict `:` type($source) `to` type($result)
  }];
}

def Kernel_ReadOp : Kernel_Op<"read", [
    TypesMatchWith<"the result is an element of the buffer", "buffer", "result",
                   "::llvm::cast<::mlir::MemRefType>($_self).getElementType()">]> {
  let summary = "Reads a buffer's first element, outside of any nest";
  let description = [{
    That is how a branch, a loop or the place of a slice depends on the data.
  }];
  let arguments = (ins Arg<AnyMemRef, "", [MemRead]>:$buffer);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$buffer attr-dict `:` type($buffer)";
}

def Kernel_CallOp : Kernel_Op<"call", [AttrSizedOperandSegments]> {
  let summary = "Calls the C function of a custom op";
  let description = [{
    `handles` holds the bytes of a `lanewise_tensor` for each input and then each
    output, all but their addresses. On tensors, the outputs are the op's results.
    On buffers, they are its last operands.
  }];
  let arguments = (ins StrAttr:$function, StrAttr:$options, DenseI8ArrayAttr:$handles,
                       Arg<Variadic<AnyShaped>, "", [MemRead]>:$inputs,
                       Arg<Variadic<AnyMemRef>, "", [MemWrite]>:$outputs);
  let results = (outs Variadic<AnyStaticShapeTensor>:$results);
  let assemblyFormat = [{
    $function `(` $inputs `)` (`into` $outputs^ `as` type($outputs))? attr-dict
    `:` functional-type($inputs, $results)
  }];
}

def Kernel_StrideOp : Kernel_Op<"stride", [Pure]> {
  let summary = "The stride that the caller gives an axis of a tensor";
  let description = [{
    The tensors are the entry's arguments and then its results. The stride is in
    elements.
  }];
  let arguments = (ins I64Attr:$tensor, I64Attr:$axis);
  let results = (outs Index:$result);
  let assemblyFormat = "`of` $tensor `axis` $axis attr-dict";
}

def Kernel_ShareOp : Kernel_Op<"share", [Pure]> {
  let summary = "The range of a dimension that one thread runs";
  let description = [{
    A kernel call that takes the results runs once for each of some ranges that
    together run from `first` up to `limit`. Each is at least `grain` long, or
    the whole.
  }];
  let arguments = (ins Index:$first, Index:$limit, Index:$grain);
  let results = (outs Index:$begin, Index:$end);
  let assemblyFormat = "$first `to` $limit `by` $grain attr-dict";
}

def Kernel_PickOp : Kernel_Op<"pick", [Pure, AllTypesMatch<["positions", "result"]>]> {
  let summary = "Picks each byte of a vector from up to four registers (tbl)";
  let description = [{
    The registers count as one row of bytes. A position beyond it gives zero.
  }];
  let arguments = (ins VectorOfLengthAndType<[16], [I8]>:$positions,
                       Variadic<VectorOfLengthAndType<[16], [I8]>>:$registers);
  let results = (outs VectorOfLengthAndType<[16], [I8]>:$result);
  let assemblyFormat = "$positions `from` $registers attr-dict `:` type($result) `from` type($registers)";
  let hasVerifier = 1;
}

def Kernel_FreezeOp : Kernel_Op<"freeze", [
    Pure, Elementwise, SameOperandsAndResultType]> {
  let summary = "Gives the poison lanes of a vector arbitrary values";
  let arguments = (ins AnyVectorOfNonZeroRank:$input);
  let results = (outs AnyVectorOfNonZeroRank:$result);
  let assemblyFormat = "$input attr-dict `:` type($result)";
}

def Kernel_AddressOp : Kernel_Op<"address", [Pure]> {
  let summary = "The pointer to a buffer's first element";
  let arguments = (ins AnyMemRef:$buffer);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$buffer attr-dict `:` type($buffer) `->` type($result)";
}

#endif // LANEWISE_DIALECT_KERNEL_KERNELOPS_TD
