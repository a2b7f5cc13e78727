//===- KernelAttrs.td - The machine and the plan -----------*- tablegen -*-===//

#ifndef LANEWISE_DIALECT_KERNEL_KERNELATTRS_TD
#define LANEWISE_DIALECT_KERNEL_KERNELATTRS_TD

include "lanewise/Dialect/Kernel/KernelDialect.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"

class Kernel_Attr<string name, string attrMnemonic>
    : AttrDef<Kernel_Dialect, name> {
  let mnemonic = attrMnemonic;
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

/// Prints as `[a, b]`, and may be left out if it is empty.
class Kernel_List<string element> : OptionalArrayRefParameter<element> {
  let parser = "parseList<" # element # ">($_parser)";
  let printer = "printList($_printer, $_self)";
}

class Kernel_Flag<string byDefault> : DefaultValuedParameter<"bool", byDefault> {
  let parser = "parseFlag($_parser)";
  let printer = "$_printer << ($_self ? \"true\" : \"false\")";
}

class Kernel_Number<string byDefault> : DefaultValuedParameter<"int64_t", byDefault>;

//===----------------------------------------------------------------------===//
// The machine
//===----------------------------------------------------------------------===//

def Kernel_IssueAttr : Kernel_Attr<"Issue", "issue"> {
  let summary = "What instructions cost a core, in hundredths of a cycle";
  let description = [{
    - `vector`, `load`, `store`, `scalar`: what one such instruction adds to a
      loop. `half_load` is a load of 8 bytes or fewer.
    - `table`: a byte look-up, for each register of its table.
    - `latency`: from a vector instruction to one that needs its result.
    - `exposure`: the percentage of a block's longest chain that other
      iterations cannot hide.
    - `drain`: what each iteration loses while its last results come in.
    - `call`: entering a kernel, setting its constants up, and leaving it.
  }];
  let parameters = (ins "int64_t":$vector, "int64_t":$load, "int64_t":$half_load,
                        "int64_t":$store, "int64_t":$scalar, "int64_t":$table,
                        "int64_t":$latency, "int64_t":$exposure, "int64_t":$drain,
                        "int64_t":$call);
}

def Kernel_LevelAttr : Kernel_Attr<"Level", "level"> {
  let summary = "A cache or, without `bytes`, the main memory";
  let description = [{
    `latency` is the cycles that a load waits for this level, beyond those of
    the first. `read` and `write` are the cycles for which one line keeps the
    level's bus busy.
  }];
  let parameters = (ins Kernel_Number<"0">:$bytes, Kernel_Number<"0">:$ways,
                        Kernel_Number<"0">:$latency, Kernel_Number<"0">:$read,
                        Kernel_Number<"0">:$write);
}

def Kernel_MemoryAttr : Kernel_Attr<"Memory", "memory"> {
  let summary = "A core's caches, and how well it hides their misses";
  let description = [{
    - `levels`: the caches from the first outwards, and then the main memory.
    - `misses`: how many can be under way at once.
    - `window`: the instructions that may follow a load before the core waits.
    - `streams`: how many runs of addresses the core prefetches by itself.
    - `long_strides`: whether it also follows a load that jumps many lines.
  }];
  let parameters = (ins Kernel_List<"::lanewise::lwk::LevelAttr">:$levels,
                        "int64_t":$misses, "int64_t":$window, "int64_t":$streams,
                        Kernel_Flag<"false">:$long_strides);
}

def Kernel_MachineAttr : Kernel_Attr<"Machine", "machine"> {
  let summary = "All that the code generator knows about the core";
  let description = [{
    It stands as `lwk.machine` on a module or a function. Without `issue` or
    `memory`, those of the core named `cpu` hold.

    ```mlir
    #lwk.machine<cpu = "cortex-a55", in_order = true, dot_product = true,
                 memory = <levels = [<bytes = 4096, ways = 4>,
                                     <latency = 270, read = 21, write = 19>],
                           misses = 3, window = 6, streams = 4>>
    ```
  }];
  let parameters = (ins StringRefParameter<"", "\"generic\"">:$cpu,
                        Kernel_Flag<"true">:$neon,
                        Kernel_Flag<"false">:$in_order,
                        Kernel_Flag<"false">:$dot_product,
                        Kernel_Flag<"false">:$half_float,
                        Kernel_Flag<"false">:$int8_matrix,
                        Kernel_Flag<"false">:$host_fma,
                        OptionalParameter<"::lanewise::lwk::IssueAttr">:$issue,
                        OptionalParameter<"::lanewise::lwk::MemoryAttr">:$memory);
}

//===----------------------------------------------------------------------===//
// The plan
//===----------------------------------------------------------------------===//

def Kernel_Borders : I32Enum<"Borders", "what a loop does about padding", [
    // One loop, which tests the guards as it runs.
    I32EnumCase<"Tested", 0, "tested">,
    // The border points run before and after a loop that is free of guards.
    I32EnumCase<"Peeled", 1, "peeled">,
    // Likewise, but the first border is rounded up to whole steps.
    I32EnumCase<"PeeledTiles", 2, "peeled_tiles">,
    // Like `Tested`, but the last step moves back to be a whole one, and
    // repeats some points. A nest that works in place cannot do that.
    I32EnumCase<"Overlapped", 3, "overlapped">]> {
  let cppNamespace = "::lanewise::lwk";
}

def Kernel_LoopAttr : Kernel_Attr<"Loop", "loop"> {
  let summary = "A loop over one dimension of a nest, `step` points at a time";
  let parameters = (ins "unsigned":$dim, "int64_t":$step,
      DefaultValuedParameter<"::lanewise::lwk::Borders", "Borders::Tested">:$borders);
}

def Kernel_PrefetchAttr : Kernel_Attr<"Prefetch", "prefetch"> {
  let summary = "Each tile asks for the lines that a later one will touch";
  let description = [{
    They lie `ahead` bytes beyond those of the nest's load or store number
    `access`.
  }];
  let parameters = (ins "unsigned":$access, "int64_t":$ahead);
  let genVerifyDecl = 0;
}

def Kernel_PlanAttr : Kernel_Attr<"Plan", "plan"> {
  let summary = "How a nest is to be vectorized";
  let description = [{
    It stands as `lwk.plan` on a nest. The loops cut the points into tiles. A
    tile is straight-line code, whose points are dealt out to vectors.

    - `loops`: outermost first. Each dimension has one. A second one runs
      within a step of the first, which is then a block.
    - `across`: the dimensions that `lanes` lanes run across, the fastest last.
    - `reduction_steps`: the step of each dimension of the reduction.
    - `partials`: if given, the reduction's lanes run across its own last
      dimension instead, and hold so many partial results for each point.
    - `cycles`: what the planner expects all points to take. Nothing obeys it.
  }];
  let parameters = (ins Kernel_List<"::lanewise::lwk::LoopAttr">:$loops,
                        Kernel_List<"int64_t">:$across, "int64_t":$lanes,
                        Kernel_List<"int64_t">:$reduction_steps,
                        Kernel_Number<"0">:$partials,
                        Kernel_List<"::lanewise::lwk::PrefetchAttr">:$prefetches,
                        Kernel_Number<"0">:$cycles);
}

#endif // LANEWISE_DIALECT_KERNEL_KERNELATTRS_TD
