// Holds the table to what an sm_90 GPU did. record_gpu.py writes the file.

#include "Harness.h"

#include <gtest/gtest.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CRC.h>
#include <llvm/Support/Endian.h>

#include <filesystem>
#include <fstream>
#include <map>

namespace kcheck::effects::test {
namespace {

std::vector<Lines> records(const std::string &kind) {
  std::ifstream file(std::filesystem::path(KCHECK_UNIT_DIR) / "recorded.tsv");
  std::vector<Lines> found;
  for (std::string line; std::getline(file, line);) {
    auto fields = llvm::split(line, '\t');
    if (*fields.begin() == kind)
      found.emplace_back(std::next(fields.begin()), fields.end());
  }
  return found;
}

template <typename Number>
std::vector<Number> numbers(const std::string &text, int base) {
  std::vector<Number> all;
  for (llvm::StringRef word : llvm::split(text, ' '))
    all.push_back(std::stoull(word.str(), nullptr, base));
  return all;
}

unsigned widthOf(const std::string &type) {
  return type.ends_with("x2") ? 32 : std::stoi(type.substr(type.size() - 2));
}

/// Sets all bits of a NaN, and clears the sign of a zero.
uint64_t canonical(uint64_t value, const std::string &type) {
  const std::map<std::string, uint64_t> infinities = {
      {"f16", 0x7c00}, {"bf16", 0x7f80}, {"f32", 0x7f800000}, {"f64", 0x7ffULL << 52}};
  std::string lane = type.substr(0, type.find('x'));
  if (!infinities.contains(lane))
    return value;
  auto ones = llvm::maskTrailingOnes<uint64_t>(widthOf(lane));
  for (unsigned shift = 0; shift < widthOf(type); shift += widthOf(lane)) {
    uint64_t size = (value >> shift) & (ones >> 1);
    if (size > infinities.at(lane))
      value |= ones << shift;
    else if (size == 0)
      value &= ~(ones << shift);
  }
  return value;
}

TEST(Recorded, EveryFormComputesWhatTheGpuDid) {
  std::map<unsigned, std::vector<uint64_t>> inputs;
  for (const Lines &record : records("inputs"))
    inputs[std::stoi(record[0])] = numbers<uint64_t>(record[1], 16);
  std::vector<Lines> forms = records("form");
  ASSERT_GT(forms.size(), 400U);
  for (const Lines &form : forms) {
    const std::string &ptx = form[0], &type = form[1];
    auto widths = numbers<unsigned>(form[2], 10);
    Lowered kernel(assemblyFunction(ptx, widthOf(type), widths));
    uint32_t checksum = 0;
    for (size_t first = 0; first < inputs.at(32).size(); first += 3) {
      std::vector<uint64_t> arguments;
      for (auto [index, width] : llvm::enumerate(widths))
        arguments.push_back(inputs.at(width)[first + index]);
      std::array<uint8_t, 8> bytes{};
      uint64_t result = kernel.run(arguments).result.value_or(0xdead);
      llvm::support::endian::write64le(bytes.data(), canonical(result, type));
      checksum = llvm::crc32(checksum, bytes);
    }
    EXPECT_EQ(llvm::utohexstr(checksum, /*LowerCase=*/true), form[3]) << ptx;
  }
}

TEST(Recorded, WgmmaFootprintCoversWhatTheGpuRead) {
  std::vector<Lines> footprints = records("wgmma");
  ASSERT_GT(footprints.size(), 50U);
  for (const Lines &record : footprints) {
    SCOPED_TRACE(llvm::join(record, " "));
    uint64_t fields = std::stoull(record[2], nullptr, 16);
    Lowered kernel(R"(define void @k() {
      %address = ptrtoint ptr addrspace(3) @s to i64
      %units = lshr i64 %address, 4
      %start = and i64 %units, 16383
      %descriptor = add i64 %start, )" +
                   std::to_string(static_cast<int64_t>(fields)) + R"(
      call void asm "wgmma.mma_async.sync.aligned.m64n)" +
                   record[0] + "k16.f32.f16.f16 {_}, {0, 0, 0, 0}, $0, 1, 1, 1, " + record[1] +
                   R"(;", "l"(i64 %descriptor)
      ret void })");
    Lines events = kernel.run().events;
    ASSERT_EQ(events.size(), 1U);
    ASSERT_TRUE(events[0].starts_with("read s+")) << events[0];
    int first = std::stoi(events[0].substr(strlen("read s+")));
    int end = first + std::stoi(events[0].substr(events[0].find(' ', strlen("read "))));
    int line = std::array{16, 128, 64, 32}[fields >> 62];
    EXPECT_EQ(first, std::stoi(record[3]) / line * line);
    int measuredEnd = std::stoi(record[4]);
    EXPECT_GE(end, measuredEnd);
    // A transposed tile that fills only part of its last atom is charged for all of it.
    bool partial = record[1] == "1" && 2 * std::stoi(record[0]) % line != 0;
    EXPECT_LT(end, measuredEnd + (partial ? 2 : 1) * line);
  }
}

} // namespace
} // namespace kcheck::effects::test
