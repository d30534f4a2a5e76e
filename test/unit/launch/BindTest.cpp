#include "analyzer/launch/Bind.h"
#include "analyzer/launch/LaunchFlags.h"
#include "analyzer/launch/Manifest.h"
#include "analyzer/launch/Storage.h"
#include "analyzer/support/InputError.h"

#include <gtest/gtest.h>

#include <random>

namespace kcheck::launch {
namespace {

/// (float *out, const int *ids, void *raw, int n, float scale, struct { float *data; int size[1]; }
/// t)
Signature signature() {
  using Kind = Parameter::Kind;
  return {.parameters = {{"out", 0, 0, Kind::Pointer, 64, {}, parseDtype("f32")},
                         {"ids", 1, 0, Kind::Pointer, 64, {}, parseDtype("i32")},
                         {"raw", 2, 0, Kind::Pointer, 64},
                         {"n", 3, 0, Kind::Integer},
                         {"scale", 4, 0, Kind::Float},
                         {"t.data", 5, 0, Kind::Pointer, 64, {}, parseDtype("f32")},
                         {"t.size[0]", 5, 8, Kind::Integer}},
          .parameterBytes = {8, 8, 8, 4, 4, 16}};
}

Launch read(const std::string &members) {
  return Manifest(R"({"version": 1, "source": "k.cu", "launches": [{"grid": 1, "block": 1, )" +
                      members + "}]}",
                  "")
      .launch(0);
}

BoundLaunch bound(const std::string &members) { return bind(read(members), signature()); }

std::string storage(const std::string &buffer) {
  return toString(bound(R"("dims": {"N": "1..9", "Z": "0..9"}, "args": {"out": )" + buffer + "}")
                      .arguments[0]
                      .buffer.storageBytes);
}

testing::AssertionResult isRefused(const std::string &members, const std::string &reason) {
  try {
    bound(members);
  } catch (const InputError &error) {
    if (std::string(error.what()).find(reason) != std::string::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << error.what();
  }
  return testing::AssertionFailure() << "accepted";
}

TEST(Storage, StaysSimple) {
  EXPECT_EQ(storage(R"({"shape": ["N", "Z"]})"), "N * Z * 4");
  EXPECT_EQ(storage(R"({"shape": [2, "Z", "N"], "strides": ["N", "N * 2", 1]})"), "2 * Z * N * 4");
  EXPECT_EQ(storage(R"({"shape": ["N", 3], "strides": [8, 1]})"), "(1 + (N - 1) * 8 + 2) * 4");
  EXPECT_EQ(storage(R"({"shape": [5], "strides": [-1], "offset": 4})"), "20");
  EXPECT_EQ(storage(R"({"shape": [0, 7], "offset": 3})"), "0");
  EXPECT_EQ(storage(R"({"shape": [], "dtype": "torch.float16"})"), "2");
  EXPECT_EQ(storage(R"({"shape": [100], "bytes": 9007199254740993})"), "9007199254740993");
}

TEST(Storage, MatchesItsDefinition) {
  std::mt19937 random(7); // NOLINT(bugprone-random-generator-seed)
  const std::vector<Dim> dims{{"A", parseRange("0..3")}, {"B", parseRange("1..3")}};
  const char *sizes[] = {"1", "2", "A", "B", "B - 1", "A + 1", "B // 2"};
  const char *strides[] = {"0", "1", "1", "2", "-1", "A", "B", "A * B", "B - 2", "2 * B"};
  for (int round = 0; round < 3000; ++round) {
    Buffer view{.hasStrides = random() % 4 != 0, .offset = Expr::of(random() % 2)};
    for (size_t rank = random() % 4; rank > 0; --rank) {
      view.shape.push_back(parseExpr(sizes[random() % std::size(sizes)]));
      view.strides.push_back(parseExpr(strides[random() % std::size(strides)]));
    }
    if (!view.hasStrides)
      view.strides = contiguousStrides(view.shape);
    const Bindings at{{"A", random() % 4}, {"B", 1 + random() % 3}};
    Int expected = view.offset.number + 1;
    bool isEmpty = false;
    for (size_t axis = 0; axis < view.shape.size(); ++axis) {
      const Int size = evaluate(view.shape[axis], at);
      isEmpty |= size == 0;
      expected += (size - 1) * std::max<Int>(0, evaluate(view.strides[axis], at));
    }
    const Expr elements = storageElements(view, dims);
    ASSERT_TRUE(evaluate(elements, at) == (isEmpty ? 0 : expected)) << toString(elements);
  }
}

TEST(Bind, FindsParametersByNamePositionAndField) {
  const BoundLaunch launch = bound(R"("args": {"0": {"shape": [8], "name": "y"}, "ids": null,
      "raw": {"alias": "y", "offset": 2}, "n": 1e3, "scale": "0.5f", "5.size[0]": "n + 1"})");
  EXPECT_EQ(launch.arguments[0].key, "0");
  EXPECT_EQ(launch.arguments[0].displayName, "y");
  EXPECT_EQ(launch.arguments[1].kind, Argument::Kind::Null);
  EXPECT_EQ(launch.arguments[2].buffer.owner, 0U);
  EXPECT_EQ(toString(launch.arguments[2].buffer.storageBytes), "32");
  EXPECT_EQ(launch.arguments[2].buffer.element.name, "f32");
  EXPECT_EQ(toString(launch.arguments[3].integer), "1000");
  EXPECT_EQ(launch.arguments[4].real, 0.5);
  EXPECT_EQ(launch.arguments[5].kind, Argument::Kind::Undescribed);
  EXPECT_EQ(toString(launch.arguments[6].integer), "n + 1");
}

TEST(Bind, OrdersDimsAndGivesThemToParametersOfTheSameName) {
  const BoundLaunch launch = bound(R"("dims": {"A": "2 * n", "n": {"min": 1, "max": 4}})");
  EXPECT_EQ(launch.dims[0].name, "n");
  EXPECT_EQ(toString(launch.arguments[3].integer), "n");
}

TEST(Bind, PlacesShapesWithoutNames) {
  Launch launch;
  applyFlags({.shapes = {"2x3", "ids=[4, 5]", "torch.Size([(1 + 2) * 2])"}, .dtypes = {"2=u8"}},
             launch);
  const BoundLaunch result = bind(launch, signature());
  EXPECT_EQ(toString(result.arguments[0].buffer.storageBytes), "24");
  EXPECT_EQ(toString(result.arguments[1].buffer.storageBytes), "80");
  EXPECT_EQ(toString(result.arguments[2].buffer.storageBytes), "6");
  EXPECT_FALSE(result.grid);
}

TEST(Bind, NamesTheCauseOfBadInput) {
  EXPECT_TRUE(isRefused(R"("args": {"otu": null})", "did you mean 'out'?"));
  EXPECT_TRUE(isRefused(R"("args": {"out": {"shpae": [1]}})", "did you mean 'shape'?"));
  EXPECT_TRUE(isRefused(R"("args": {"n": 1, "n": 2})", "'n' appears twice"));
  EXPECT_TRUE(isRefused(R"("args": {"n": 1, "3": 2})", "describe the same parameter"));
  EXPECT_TRUE(isRefused(R"("args": {"n": "n + 1"})", "'n' depends on itself"));
  EXPECT_TRUE(isRefused(R"("args": {"n": "M"})", "'M' is not defined"));
  EXPECT_TRUE(isRefused(R"("args": {"n": {"shape": [1]}})", "is a scalar"));
  EXPECT_TRUE(isRefused(R"("args": {"out": 4})", "is a pointer"));
  EXPECT_TRUE(isRefused(R"("args": {"t": null})", "such as 't.data'"));
  EXPECT_TRUE(isRefused(R"("args": {"9": null})", "no parameter at position 9"));
  EXPECT_TRUE(isRefused(R"("args": {"raw": {"shape": [1]}})", "give a dtype"));
  EXPECT_TRUE(isRefused(R"("args": {"out": {"shape": [1], "strides": [1, 1]}})", "one stride"));
  EXPECT_TRUE(isRefused(R"("args": {"out": {"shape": [1], "values": 0}})", "elements are f32"));
  EXPECT_TRUE(isRefused(R"("args": {"ids": {"shape": [1], "values": [0, 9]}})", "ambiguous"));
  EXPECT_TRUE(isRefused(R"("args": {"out": {"alias": "ids"}, "ids": {"alias": "0"}})", "cycle"));
  EXPECT_TRUE(isRefused(R"("args": {"out": {"alias": "ids"}})", "has no shape"));
  EXPECT_TRUE(isRefused(R"("args": {"out": {"shape": [1e30, 1e30]}})", "exceeds 2^126"));
  EXPECT_TRUE(isRefused(R"("dims": {"N": {"min": 5, "max": 4}})", "5..4 is empty"));
  EXPECT_TRUE(isRefused(R"("flags": ["-fplugin=x.so"])", "not allowed"));
  EXPECT_TRUE(isRefused(R"("flags": ["-Wp,-MD,out"])", "not allowed"));
  EXPECT_TRUE(isRefused(R"("flags": ["-include-pch", "x"])", "not allowed"));
}

TEST(Manifest, ReadsBackWhatItWrites) {
  const Launch launch = read(R"("kernel": "k<4>", "checks": ["-misaligned"], "shared_mem": "N",
      "flags": ["-D", "A=1", "-I", "inc", "-g", "-arch=compute_90"], "assume": ["N % 2 == 0"],
      "dims": {"N": "1..8", "C": 3}, "args": {"out": null, "n": {"name": "count", "value": "N"},
      "ids": {"shape": ["N"], "strides": [2], "offset": 1, "dtype": "INT64", "values": "-100,0..9"}})");
  const std::string text = json::compact(toManifest(launch));
  EXPECT_EQ(text,
            R"({"version":1,"source":"k.cu","arch":"sm_90","flags":["-DA=1","-Iinc"],"launches":[)"
            R"({"kernel":"k<4>","checks":["-misaligned"],"dims":{"N":{"min":1,"max":8},"C":3},)"
            R"("assume":["N % 2 == 0"],"grid":[1],"block":[1],"shared_mem":"N","args":{"out":null,)"
            R"("n":{"name":"count","value":"N"},"ids":{"shape":["N"],"strides":[2],"dtype":"i64",)"
            R"("offset":1,"values":[{"min":-100,"max":-100},{"min":0,"max":9}]}}}]})");
  EXPECT_EQ(json::compact(toManifest(Manifest(text, "").launch(0))), text);
}

TEST(Dtype, TellsNumPyFromPyTorch) {
  EXPECT_EQ(parseDtype("torch.float").name, "f32");
  EXPECT_EQ(parseDtype("np.float").name, "f64");
  EXPECT_EQ(parseDtype("FLOAT32").name, "f32");
  EXPECT_EQ(parseDtype("torch.float8_e4m3fn").name, "f8");
  EXPECT_THROW(parseDtype("f33"), InputError);
}

} // namespace
} // namespace kcheck::launch
