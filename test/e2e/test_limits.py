"""The limits of docs/limits.md: what is at one compiles, and what is past it is refused quickly."""

import os
import re
import resource
import subprocess

import pytest
from harness import BUILD, LLVM, SANITIZED, call, refuse, succeed

OPT = BUILD / "bin/lanewise-opt"
T = "tensor<f32>"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def cap():
    """Ten seconds, 256 MiB of heap and a thread's stack. A sanitizer needs more of each."""
    resource.setrlimit(resource.RLIMIT_CPU, (60 if SANITIZED else 10,) * 2)
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_DATA, (256 << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_STACK, (1 << 20,) * 2)


def identity(tensor: str = T, attribute: str = "unit") -> str:
    return (
        f"func.func @main(%x: {tensor}) -> {tensor} attributes {{a.b = {attribute}}} "
        f"{{ return %x : {tensor} }}\n"
    )


def nest(opener: str, core: str, closer: str, depth: int) -> str:
    return opener * depth + core + closer * depth


def aliases(mark: str, first: str, pattern: str, count: int) -> str:
    """Each is `pattern` with the one before in place of `@`; the last is `a0`."""
    lines = [f"{mark}a{i} = {pattern.replace('@', f'{mark}a{i + 1}')}\n" for i in range(count)]
    return "".join([f"{mark}a{count} = {first}\n", *reversed(lines)])


def negations(count: int) -> str:
    body = "".join(f"%{i + 1} = lw.neg %{i} : (!t) -> !t\n" for i in range(count))
    return f"!t = {T}\nfunc.func @main(%0: !t) -> !t {{\n{body}return %{count} : !t }}"


def calls(depth: int, each: int, entry: str = "main") -> str:
    """`depth` levels of functions that each call the next `each` times."""
    text = f"func.func private @f{depth}(%0: !t) -> !t {{ return %0 : !t }}\n"
    for level in range(depth):
        body = "".join(f"%{i + 1} = call @f{level + 1}(%{i}) : (!t) -> !t\n" for i in range(each))
        name = f"private @f{level}" if level else f"@{entry}"
        text += f"func.func {name}(%0: !t) -> !t {{\n{body}return %{each} : !t }}\n"
    return f"!t = {T}\n{text}"


def ports(inputs: int, outputs: int) -> str:
    parameters, types = ", ".join(f"%{i}: {T}" for i in range(inputs)), ", ".join([T] * outputs)
    results = ", ".join(["%0"] * outputs)
    return f"func.func @main({parameters}) -> ({types}) {{ return {results} : {types} }}"


DEEP, NESTED = 100_000, r":\d+:\d+: error: brackets or expressions are nested more than 256 deep"
TOO_MANY = r":\d+:\d+: error: the model has more than 100000 ops"
TOO_DEEP = {
    "arrays": lambda: identity(attribute=nest("[", "", "]", DEEP)),
    "unclosed": lambda: "module attributes {a.b = " + "[" * DEEP,
    "dictionaries": lambda: identity(attribute=nest("{a = ", "1", "}", DEEP)),
    "types": lambda: identity(attribute=nest("tuple<", "i8", ">", DEEP)),
    "regions": lambda: nest("module {", "", "}", DEEP),
    "literal": lambda: identity(attribute=f"dense<{nest('[', '1', ']', DEEP)}> : tensor<1xi8>"),
    "locations": lambda: "module {} loc(" + nest('"a"(', "unknown", ")", DEEP) + ")",
    "negations": lambda: identity(attribute=f"affine_map<(i) -> ({'-' * DEEP}i)>"),
    "sum": lambda: identity(attribute=f"affine_map<(i, j) -> (i{' + j + i' * DEEP})>"),
    "quotient": lambda: identity(attribute=f"affine_map<(i)[n] -> (i{' floordiv n' * DEEP})>"),
    "after-comparisons": lambda: identity(
        attribute=f"[affine_set<(i) : (i > = 0{', i > = 0' * DEEP})>, {nest('[', '', ']', DEEP)}]"
    ),
    "type-aliases": lambda: aliases("!", "i8", "tuple<@>", DEEP) + identity("!a0"),
    "location-aliases": lambda: aliases("#", "loc(unknown)", 'loc("a"(@))', DEEP),
}
PAST = {name: (text, NESTED) for name, text in TOO_DEEP.items()} | {
    "rank": (lambda: identity(f"tensor<{'1x' * 17}f32>"), ".*rank 17; the limit is 16"),
    "elements": (lambda: identity(f"tensor<{2**40 + 1}xi8>"), r".*more than 2\^40 elements"),
    "product": (lambda: identity(f"tensor<{2**32}x{2**32}xi8>"), r".*more than 2\^40 elements"),
    "empty": (lambda: identity(f"tensor<0x{2**62}x4xi8>"), r".*more than 2\^40 elements"),
    "other-dialect": (
        lambda: f"func.func @main() {{\n%t = tensor.empty() : tensor<{2**41}xi8>\nreturn }}",
        r":2:6: .*more than 2\^40 elements",
    ),
    "ops": (lambda: negations(100_001), TOO_MANY),
    "many-ops": (lambda: negations(1_000_000), TOO_MANY),
    "inlined-ops": (lambda: calls(60, 2), TOO_MANY),
    "calls": (lambda: calls(257, 1), r":\d+:\d+: error: calls are nested more than 256 deep"),
    "doubled-aliases": (
        lambda: aliases("#", "1", "[@, @]", 60) + identity(attribute="#a0"),
        ": error: 'func.func' has an attribute, .* more than 16777216 parts",
    ),
    "inputs": (lambda: ports(10_001, 1), ": error: the model has more than 10000 inputs"),
    "outputs": (lambda: ports(1, 10_001), ": error: the model has more than 10000 outputs"),
}


@pytest.mark.parametrize("name", PAST)
def test_past_a_limit(folder, name):
    text, pattern = PAST[name]
    (folder / "m.mlir").write_text(text())
    message = refuse("compile", "m.mlir", "-o", "m.o", preexec_fn=cap)
    assert re.match("m.mlir" + pattern, message), message


AT = {
    "rank": lambda: identity(f"tensor<{'2x' * 16}f32>"),
    "elements": lambda: identity(f"tensor<{2**40}xi64>"),
    "nesting": lambda: identity(attribute=nest("[", "", "]", 255)),
    "comparisons": lambda: identity(attribute=f"affine_set<(i) : (i <= 0{', i <= 0' * 300})>"),
    "signs": lambda: identity(attribute=f"dense<[{'-1, ' * 999}-1]> : tensor<1000xi8>"),
    "calls": lambda: calls(256, 1),
    "unused-calls": lambda: calls(60, 2, entry="other") + identity(),
    "ops": lambda: negations(100_000),
    "ports": lambda: ports(10_000, 10_000),
}


@pytest.mark.parametrize("name", AT)
def test_at_a_limit(folder, name):
    (folder / "m.mlir").write_text(AT[name]())
    assert "func.func @main" in succeed("compile", "m.mlir", "--emit", "lw", preexec_fn=cap)


def test_pass_driver_refuses_deep_text():
    done = subprocess.run([OPT], input=TOO_DEEP["regions"](), capture_output=True, text=True)
    assert done.returncode == 1
    assert re.fullmatch(f"<stdin>{NESTED}\n", done.stderr)


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        (nest("module {", "", "}", 300), "regions are nested more than 256 deep"),
        (identity(attribute=nest("[", "", "]", 300)), "an attribute, .* nested more than 256 deep"),
    ],
    ids=["regions", "arrays"],
)
def test_deep_bytecode(text, pattern):
    call(LLVM / "mlir-opt", "--emit-bytecode", "-o", "m.mlirbc", input=text)
    assert re.search(pattern, refuse("check", "m.mlirbc", preexec_fn=cap))


@pytest.mark.parametrize("suffix", ["mlir", "onnx", "tflite"])
def test_file_size(folder, suffix):
    model = folder / f"m.{suffix}"
    model.touch()
    os.truncate(model, 2**32 + 1)
    assert "too large: the limit is 4294967296 bytes" in refuse("check", model, preexec_fn=cap)


# Each op's result is `%r`. `M` is 2^20, and `%c` a splat of the type after the op.
VAST = {
    "add": ("lw.add %x, %c", "MxMxf32", "MxMxf32", "MxMxf32"),
    "fold": ("lw.mul %c, %c", "f32", "MxMxf32", "MxMxf32"),
    "fold-to-one": ("lw.reduce max %c axes = [0, 1]", "f32", "MxMxi8", "i8"),
    "truths": ("lw.select %c, %x, %x", "MxMxi8", "MxMxi1", "MxMxi8"),
    "transpose": ("lw.transpose %c permutation = [1, 0]", "f32", "Mx1024xi8", "1024xMxi8"),
    "indices": ("lw.gather %x, %c axis = 0", "8xi8", f"{2**40}xi32", f"{2**40}xi8"),
    "gathered": ("lw.gather %c, %x axis = 0", "8xi32", f"{2**40}xi8", "8xi8"),
    "weights": ("lw.matmul %x, %c", "1xMxf32", "MxMxf32", "1xMxf32"),
    "quantized-weights": ("lw.matmul %x, %c transpose_rhs", "1xMx!q", "MxMx!q", "1xMx!q"),
    "filters": ("lw.conv %x, %c", "1x4x4xMx!q", "65536x3x3xMx!q", "1x2x2x65536x!q"),
    "columns": ("lw.matmul %x, %c", "3x2xi16", f"2x{2**38}xi16", f"3x{2**38}xi32"),
    "quantized-columns": ("lw.matmul %x, %c", "3x2x!q", f"2x{2**38}x!q", f"3x{2**38}x!q"),
    "quantized-rows": ("lw.matmul %x, %x transpose_rhs", "Mx4x!q", "f32", "MxMx!q"),
    "channels": ("lw.conv %x, %c", "1x2x2x2x!q", f"{2**36}x1x1x2x!q", f"1x2x2x{2**36}x!q"),
    "spread-channels": (
        "lw.conv_transpose %x, %c strides = [2]",
        "1x2x2x!q",
        f"{2**36}x2x2x!q",
        f"1x4x{2**36}x!q",
    ),
    "outer": ("lw.matmul %x, %x", "MxMxf32", "f32", "MxMxf32"),
    "pool": (
        "lw.pool average %x window = [3, 3] pads = [1, 1, 1, 1]",
        *["1xMxMx1x!q"] * 3,
    ),
    "long-pool": ("lw.pool average %x window = [3] pads = [1, 1]", *[f"1x{2**40}x1xf32"] * 3),
    "window": (
        f"lw.pool average %x window = [{2**31 - 1}] pads = [{2**30 - 1}, {2**30 - 1}]",
        *[f"1x{2**36}x16xf32"] * 3,
    ),
    "mean": ("lw.reduce mean %x axes = [0, 1]", "MxMx!q", "f32", "!q"),
    "softmax": ("lw.softmax %x axis = 0", *[f"{2**40}xf32"] * 3),
    "reflect": (
        f"lw.pad %x pads = [{2**39}, {2**38}] mode = reflect",
        "3xi8",
        "f32",
        f"{3 * 2**38 + 3}xi8",
    ),
    "resize": ("lw.resize bilinear %x", "1x3x3x1xf32", "f32", "1xMxMx1xf32"),
    "stack": ("lw.stack %x, %c axis = 1", f"{2**39}xi64", f"{2**39}xi64", f"{2**39}x2xi64"),
    "stride": (
        f"lw.slice %x starts = [1, 1] sizes = [1, 1] strides = [{2**40}, {-(2**40)}]",
        "MxMxi64",
        "f32",
        "1x1xi64",
    ),
    "spread": (
        f"lw.conv_transpose %x, %x strides = [{2**31 - 1}]",
        "1x256x1xf32",
        "f32",
        f"1x{255 * (2**31 - 1) + 256}x1xf32",
    ),
    # The compiler's guesses of open sizes must not overflow either.
    "open-axes": ("lw.compare eq %x, %x", "?x" * 16 + "i8", "f32", "?x" * 16 + "i1"),
    "open-transpose": (
        f"lw.transpose %x permutation = {list(range(15, -1, -1))}",
        *["?x" * 16 + "f32", "f32", "?x" * 16 + "f32"],
    ),
    "open-sum": ("lw.reduce sum %x axes = [1, 3, 5]", "?x" * 16 + "f32", "f32", "?x" * 13 + "f32"),
    "open-softmax": ("lw.softmax %x axis = 7", "?x" * 16 + "f32", "f32", "?x" * 16 + "f32"),
    "open-stack": (
        "lw.stack %x, %x axis = 3",
        "?x" * 15 + "i8",
        "f32",
        "?x?x?x2x" + "?x" * 12 + "i8",
    ),
    "open-and-vast": (
        "lw.transpose %x permutation = [0, 5, 1, 2, 3, 4]",
        "?xMx?x?x?xMxi64",
        "f32",
        "?xMxMx?x?x?xi64",
    ),
    "open-around-vast": (
        "lw.floor_div %x, %x",
        f"?x1x?x{2**30}x{'?x' * 11}i64",
        "f32",
        f"?x1x?x{2**30}x{'?x' * 11}i64",
    ),
    "open-product": ("lw.matmul %x, %x", "?x?x?x?xMxMxf32", "f32", "?x?x?x?xMxMxf32"),
    "open-filters": ("lw.conv %x, %c", "?x?x?xMx!q", "65536x3x3xMx!q", "?x?x?x65536x!q"),
    "open-pool": (
        f"lw.pool max %x window = [3, 3] strides = [{2**31 - 1}, {2**31 - 1}] pads = [1, 1, 1, 1]",
        "?x?x?xMxf32",
        "f32",
        "?x?x?xMxf32",
    ),
    "open-gather": ("lw.gather %x, %c axis = 4", "?x?x?x?xMxMxi8", "8xi32", "?x?x?x?x8xMxi8"),
}


@pytest.mark.parametrize("name", VAST)
def test_vast_tensors_cost_nothing_to_compile(folder, name):
    op, *shapes = VAST[name]
    x, c, r = (f"tensor<{shape.replace('M', str(2**20))}>" for shape in shapes)
    value = "1.5" if "f32" in c else "true" if c.endswith("i1>") else "3"
    types = ", ".join({"%x": x, "%c": c}[operand] for operand in re.findall("%[xc]", op))
    (folder / "m.mlir").write_text(
        f"""!q = !quant.uniform<i8:f32, 0.5>
        func.func @main(%x: {x}) -> {r} {{
          %c = lw.constant dense<{value}> : {c.replace("!q", "i8")} -> {c}
          %r = {op} : ({types}) -> {r}
          return %r : {r}
        }}"""
    )
    succeed("compile", "m.mlir", "-o", "m.o", preexec_fn=cap)
    assert (folder / "m.o").stat().st_size < 1 << 25
