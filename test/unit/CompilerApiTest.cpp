//===- CompilerApiTest.cpp - The compiler's C API -------------------------===//

#include "lanewise/compiler.h"
#include "lanewise/runtime.h"

#include "llvm/Support/Compiler.h"

#include <gmock/gmock.h>

#include <cfenv>
#include <fstream>
#include <sys/resource.h>
#include <thread>

using testing::HasSubstr;

namespace {

constexpr std::string_view sum = R"(
func.func @main(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %y = lw.add %a, %b : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
})";

struct Heard {
  int32_t severity;
  uint32_t line;
  std::string file, message, text;
  std::thread::id thread;
};

struct CompilerApi : testing::Test {
  ~CompilerApi() override {
    lanewise_compiler_destroy(compiler);
    lanewise_artifact_destroy(artifact);
  }

  static void hear(void *state, const lanewise_diagnostic *diagnostic) {
    static_cast<CompilerApi *>(state)->heard.push_back(
        {diagnostic->severity, diagnostic->line, diagnostic->file,
         diagnostic->message, diagnostic->text, std::this_thread::get_id()});
  }

  lanewise_compiler_status set(const char *name, const char *value) {
    return lanewise_compiler_set_option(compiler, name, value);
  }

  lanewise_compiler_status compile(std::string_view model,
                                   const char *file = nullptr) {
    lanewise_artifact_destroy(artifact);
    return lanewise_compile(compiler, file, model.data(), model.size(),
                            &artifact);
  }

  std::vector<Heard> heard;
  lanewise_compiler *compiler = lanewise_compiler_create(hear, this);
  lanewise_artifact *artifact = nullptr;
};

std::string getObject(const lanewise_artifact *artifact) {
  size_t size = 0;
  const void *bytes = lanewise_artifact_object(artifact, &size);
  return {static_cast<const char *>(bytes), size};
}

/// An ONNX model: `float[2] y = Neg(Foo(x))`, in protobuf's encoding.
std::string makeModelWithUnknownOp(bool declaresInnerType) {
  auto field = [](int number, const std::string &bytes) {
    return std::string{char(number << 3 | 2), char(bytes.size())} + bytes;
  };
  auto declare = [&](const std::string &name) {
    std::string floats = "\x08\x01" + field(2, field(1, "\x08\x02"));
    return field(1, name) + field(2, field(1, floats));
  };
  std::string graph =
      field(1, field(1, "x") + field(2, "t") + field(4, "Foo")) +
      field(1, field(1, "t") + field(2, "y") + field(4, "Neg")) +
      field(11, declare("x")) + field(12, declare("y")) +
      (declaresInnerType ? field(13, declare("t")) : "");
  return "\x08\x08" + field(7, graph) + field(8, "\x10\x11");
}

TEST_F(CompilerApi, SaysWhichNodesItSupports) {
  using Row = std::tuple<uint32_t, std::string, std::string, int, std::string>;
  std::vector<Row> rows;
  auto list = [&](std::string_view model) {
    rows.clear();
    return lanewise_list_nodes(
        compiler, nullptr, model.data(), model.size(),
        [](void *state, const lanewise_node *node) {
          static_cast<std::vector<Row> *>(state)->emplace_back(
              node->index, node->name, node->op, node->support, node->reason);
        },
        &rows);
  };
  Row first = {0, "t", "Foo", LANEWISE_NODE_UNSUPPORTED,
               "Lanewise has no such op"};
  ASSERT_EQ(list(makeModelWithUnknownOp(true)), LANEWISE_COMPILER_OK);
  EXPECT_THAT(rows,
              testing::ElementsAre(
                  first, Row{1, "y", "Neg", LANEWISE_NODE_SUPPORTED, ""}));
  ASSERT_EQ(list(makeModelWithUnknownOp(false)), LANEWISE_COMPILER_OK);
  EXPECT_THAT(rows, testing::ElementsAre(
                        first, testing::FieldsAre(1, "y", "Neg",
                                                  LANEWISE_NODE_UNDECIDED,
                                                  HasSubstr("its input 't'"))));
  EXPECT_TRUE(heard.empty());

  EXPECT_EQ(list(sum), LANEWISE_COMPILER_REFUSED);
  EXPECT_THAT(heard.back().message, HasSubstr("only TFLite and ONNX"));
  lanewise_compiler_append_model(compiler, nullptr, sum.data(), sum.size());
  EXPECT_EQ(list(makeModelWithUnknownOp(true)), LANEWISE_COMPILER_REFUSED);
  EXPECT_THAT(heard.back().message, HasSubstr("not for a chain"));
  EXPECT_EQ(lanewise_list_nodes(compiler, nullptr, "", 0, nullptr, nullptr),
            LANEWISE_COMPILER_INVALID_ARGUMENT);
}

TEST_F(CompilerApi, LoadsAnObjectFromEarlier) {
  set("target", "host");
  set("name", "earlier");
  ASSERT_EQ(compile(sum), LANEWISE_COMPILER_OK);
  std::string object = getObject(artifact);
  lanewise_artifact_destroy(artifact);
  EXPECT_EQ(lanewise_artifact_from_object(compiler, nullptr, 1, &artifact),
            LANEWISE_COMPILER_INVALID_ARGUMENT);
  ASSERT_EQ(lanewise_artifact_from_object(compiler, object.data(),
                                          object.size(), &artifact),
            LANEWISE_COMPILER_OK);
  EXPECT_EQ(getObject(artifact), object);
  const lanewise_model *model = nullptr;
  ASSERT_EQ(lanewise_artifact_load(artifact, compiler, &model),
            LANEWISE_COMPILER_OK);
  EXPECT_STREQ(lanewise_model_name(model), "earlier");
}

TEST_F(CompilerApi, GivesAnAArch64ObjectAndItsHeader) {
  ASSERT_EQ(set("name", "sum"), LANEWISE_COMPILER_OK);
  // The bytes need not end in a NUL.
  std::string padded = std::string(sum) + "junk";
  ASSERT_EQ(compile({padded.data(), sum.size()}), LANEWISE_COMPILER_OK);
  std::string object = getObject(artifact);
  EXPECT_EQ(object.substr(1, 3), "ELF");
  EXPECT_EQ(uint8_t(object[18]), 183); // EM_AARCH64
  EXPECT_THAT(lanewise_artifact_header(artifact), HasSubstr("void sum_run("));
  EXPECT_EQ(lanewise_artifact_text(artifact), nullptr);
  EXPECT_TRUE(heard.empty());

  const lanewise_model *model = nullptr;
  EXPECT_EQ(lanewise_artifact_load(artifact, compiler, &model),
            LANEWISE_COMPILER_INVALID_ARGUMENT);
  EXPECT_THAT(heard.at(0).text, HasSubstr("target 'host'"));
}

constexpr std::string_view negation = R"(
func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = lw.neg %x : (tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
})";

TEST_F(CompilerApi, ChainsTheModelsThatWereAppended) {
  set("emit", "lw");
  ASSERT_EQ(lanewise_compiler_append_model(compiler, "last.mlir",
                                           negation.data(), negation.size()),
            LANEWISE_COMPILER_OK);
  ASSERT_EQ(compile(sum), LANEWISE_COMPILER_OK);
  EXPECT_THAT(lanewise_artifact_text(artifact),
              testing::ContainsRegex("lw.add.*lw.neg"));

  lanewise_compiler_append_model(compiler, "two.mlir", sum.data(), sum.size());
  EXPECT_EQ(compile(sum), LANEWISE_COMPILER_REFUSED);
  EXPECT_THAT(heard.at(0).text, HasSubstr("two.mlir takes 2"));
  EXPECT_EQ(lanewise_compiler_append_model(compiler, nullptr, nullptr, 1),
            LANEWISE_COMPILER_INVALID_ARGUMENT);
}

TEST_F(CompilerApi, CallsAFunctionThatWasDefined) {
  std::string caller = R"(
func.func private @inner(tensor<?xf32>) -> tensor<?xf32>
func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = call @inner(%x) : (tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
})";
  set("emit", "lw");
  ASSERT_EQ(lanewise_compiler_define_function(compiler, "inner",
                                              negation.data(), negation.size()),
            LANEWISE_COMPILER_OK);
  ASSERT_EQ(compile(caller), LANEWISE_COMPILER_OK);
  EXPECT_THAT(lanewise_artifact_text(artifact), HasSubstr("lw.neg"));

  lanewise_compiler_destroy(compiler);
  compiler = lanewise_compiler_create(hear, this);
  lanewise_compiler_define_function(compiler, "inner", sum.data(), sum.size());
  EXPECT_EQ(compile(caller), LANEWISE_COMPILER_REFUSED);
  EXPECT_THAT(heard.at(0).text, HasSubstr("@inner is declared as"));
}

TEST_F(CompilerApi, FindsTheCountOfAnAxis) {
  ASSERT_EQ(compile(R"(
func.func @main(%x: tensor<2x4xf32>, %n: tensor<i64>)
    -> (tensor<2x4xf32> {lw.counts = array<i64: -1, 1>}, tensor<i64>) {
  return %x, %n : tensor<2x4xf32>, tensor<i64>
})"),
            LANEWISE_COMPILER_OK);
  EXPECT_EQ(lanewise_artifact_find_count(artifact, 0, 1), 1);
  for (auto [output, axis] : {std::pair(0, 0), {0, 2}, {1, 0}, {2, 1}, {-1, 1}})
    EXPECT_EQ(lanewise_artifact_find_count(artifact, output, axis), -1);
}

TEST_F(CompilerApi, LoadsAnObjectForTheHost) {
  set("target", "host");
  ASSERT_EQ(compile(sum), LANEWISE_COMPILER_OK);
  const lanewise_model *model = nullptr;
  ASSERT_EQ(lanewise_artifact_load(artifact, compiler, &model),
            LANEWISE_COMPILER_OK);
  lanewise_compiler_destroy(std::exchange(compiler, nullptr));

  float data[3][2] = {{1, 2}, {10, 20}};
  const int64_t shape[] = {2};
  lanewise_tensor tensors[3];
  for (int i = 0; i < 3; ++i) {
    lanewise_tensor_describe(&tensors[i], LANEWISE_FLOAT32, 1, shape);
    lanewise_tensor_wrap(&tensors[i], data[i], sizeof data[i]);
  }
  ASSERT_EQ(lanewise_invoke(model, tensors, 2, tensors + 2, 1, nullptr),
            LANEWISE_OK);
  EXPECT_THAT(data[2], testing::ElementsAre(11, 22));
}

TEST_F(CompilerApi, EmitsAStageWithRepeatedOptions) {
  set("emit", "lw");
  set("shape", "a=5");
  set("shape", "b=5");
  ASSERT_EQ(compile(sum), LANEWISE_COMPILER_OK);
  EXPECT_THAT(lanewise_artifact_text(artifact),
              HasSubstr("(tensor<5xf32>, tensor<5xf32>) -> tensor<5xf32>"));
  EXPECT_EQ(getObject(artifact), "");
  EXPECT_EQ(lanewise_artifact_header(artifact), nullptr);
}

TEST_F(CompilerApi, LocatesAnErrorOnTheCallersThread) {
  EXPECT_EQ(compile("\n\nlw.nothing", "m.mlir"), LANEWISE_COMPILER_REFUSED);
  EXPECT_EQ(artifact, nullptr);
  ASSERT_EQ(heard.size(), 1U);
  EXPECT_EQ(heard[0].severity, LANEWISE_SEVERITY_ERROR);
  EXPECT_EQ(heard[0].file, "m.mlir");
  EXPECT_EQ(heard[0].line, 3U);
  EXPECT_THAT(heard[0].message, HasSubstr("lw.nothing"));
  EXPECT_EQ(heard[0].text, "m.mlir:3:1: error: " + heard[0].message);
  EXPECT_EQ(heard[0].thread, std::this_thread::get_id());
  EXPECT_EQ(compile(sum), LANEWISE_COMPILER_OK);
}

TEST_F(CompilerApi, RefusesDamagedFilesOfEachFormat) {
  for (auto [bytes, file] : {std::pair("xxxxTFL3xxxx", "model.tflite"),
                             {"\x08\xff", "model.onnx"},
                             {"ML\xefRxx", "model.mlir"},
                             {"", "model.mlir"}}) {
    heard.clear();
    EXPECT_EQ(compile(bytes), LANEWISE_COMPILER_REFUSED);
    EXPECT_EQ(heard.at(0).file, file);
  }
}

TEST_F(CompilerApi, RefusesBadOptions) {
  EXPECT_EQ(set("colour", "red"), LANEWISE_COMPILER_INVALID_ARGUMENT);
  EXPECT_EQ(heard.at(0).text, "option 'colour': there is no such option");
  EXPECT_EQ(set("numerics", "loose"), LANEWISE_COMPILER_INVALID_ARGUMENT);
  EXPECT_EQ(heard.at(1).text,
            "option 'numerics': 'loose' is not one of exact, fast");
  set("cpu", "cortex_a55");
  EXPECT_EQ(compile(sum), LANEWISE_COMPILER_REFUSED);
  EXPECT_THAT(heard.at(2).text, HasSubstr("the nearest name is 'cortex-a55'"));
}

TEST_F(CompilerApi, InfersAShape) {
  int32_t rank = 0;
  int64_t shape[LANEWISE_MAX_RANK] = {};
  auto infer = [&](const std::string &op, const std::string &result) {
    std::string text = op + " : (tensor<?x3xf32>) -> " + result;
    return lanewise_infer_shape(compiler, "%x: tensor<?x3xf32>", text.c_str(),
                                &rank, shape);
  };
  ASSERT_EQ(infer("lw.stack %x axis = 1", "f32"), LANEWISE_COMPILER_OK);
  EXPECT_THAT(std::vector(shape, shape + rank), testing::ElementsAre(-1, 1, 3));
  EXPECT_EQ(infer("lw.stack %x axis = 3", "f32"), LANEWISE_COMPILER_REFUSED);
  EXPECT_THAT(heard.at(0).message, HasSubstr("axis 3"));
  EXPECT_EQ(infer("\"lw.stack\"(%x)", "f32"), LANEWISE_COMPILER_REFUSED);
  EXPECT_THAT(heard.at(1).message, HasSubstr("syntax of lw"));
  EXPECT_EQ(infer("lw.neg %x", "()"), LANEWISE_COMPILER_REFUSED);
  EXPECT_THAT(heard.at(2).message, HasSubstr("one result"));
  EXPECT_EQ(infer("lw.neg %x {a = " + std::string(1'000'000, '['), "f32"),
            LANEWISE_COMPILER_REFUSED);
  EXPECT_THAT(heard.at(3).message, HasSubstr("nested"));
  for (const char *op :
       {"lw.reshape %x", "lw.broadcast %x", "lw.resize nearest %x"})
    EXPECT_EQ(infer(op, "f32"), LANEWISE_COMPILER_REFUSED);
}

TEST_F(CompilerApi, RefusesNull) {
  constexpr auto invalid = LANEWISE_COMPILER_INVALID_ARGUMENT;
  EXPECT_EQ(set(nullptr, ""), invalid);
  EXPECT_EQ(set("cpu", nullptr), invalid);
  EXPECT_EQ(lanewise_compiler_set_option(nullptr, "cpu", ""), invalid);
  EXPECT_EQ(lanewise_compile(nullptr, nullptr, "", 0, &artifact), invalid);
  EXPECT_EQ(lanewise_compile(compiler, nullptr, nullptr, 1, &artifact),
            invalid);
  EXPECT_EQ(lanewise_compile(compiler, nullptr, "", 0, nullptr), invalid);
  EXPECT_EQ(lanewise_artifact_load(nullptr, nullptr, nullptr), invalid);
  EXPECT_EQ(lanewise_artifact_object(nullptr, nullptr), nullptr);
}

TEST_F(CompilerApi, ThreadsAndRoundingModesChangeNoByte) {
  constexpr std::string_view quantized = R"(
    !q = !quant.uniform<i8:f32, 0.3:5>
    func.func @main(%x: tensor<9xf32>) -> tensor<9x!q> {
      %y = lw.quantize %x : (tensor<9xf32>) -> tensor<9x!q>
      return %y : tensor<9x!q>
    })";
  std::vector<std::string> objects(3);
  auto compileIn = [&](int mode, std::string *object) {
    std::fesetround(mode);
    lanewise_artifact *own = nullptr;
    lanewise_compile(compiler, nullptr, quantized.data(), quantized.size(),
                     &own);
    *object = getObject(own);
    lanewise_artifact_destroy(own);
  };
  {
    std::jthread up(compileIn, FE_UPWARD, &objects[0]);
    std::jthread down(compileIn, FE_DOWNWARD, &objects[1]);
    std::jthread nearest(compileIn, FE_TONEAREST, &objects[2]);
  }
  ASSERT_EQ(compile(quantized), LANEWISE_COMPILER_OK);
  EXPECT_THAT(objects, testing::Each(getObject(artifact)));
}

TEST_F(CompilerApi, OutlivesAShortageOfMemory) {
#if LLVM_ADDRESS_SANITIZER_BUILD
  GTEST_SKIP() << "AddressSanitizer ends the process when memory runs out";
#endif
  set("emit", "lw");
  ASSERT_EQ(compile(sum), LANEWISE_COMPILER_OK);
  // Parsing a list takes many times the bytes of its text.
  std::string model = "module attributes {lw.x = dense<[0";
  for (int i = 0; i < 20'000'000; ++i)
    model += ",0";
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  rlimit before;
  getrlimit(RLIMIT_AS, &before);
  rlimit tight = {pages * getpagesize() + (200 << 20), before.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_AS, &tight), 0);
  lanewise_compiler_status status = compile(model);
  setrlimit(RLIMIT_AS, &before);
  EXPECT_EQ(status, LANEWISE_COMPILER_OUT_OF_MEMORY);
  EXPECT_EQ(heard.at(0).text, "out of memory");
  EXPECT_EQ(compile(sum), LANEWISE_COMPILER_OK);
}

} // namespace
