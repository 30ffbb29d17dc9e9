// The store, and the encoding of its records.

#include "map/store.hpp"

#include <csignal>
#include <sstream>

#include <sqlite3.h>
#include <unistd.h>

#include "geometry/sampler.hpp"
#include "io/files.hpp"
#include "map/encoding.hpp"

namespace anyrig {
namespace {

// One record of each kind, in the order of their kinds, with no field left at its default.
std::vector<Record> sample_records() {
  Sampler sampler(1);
  const auto pose = [&] { return sampler.pose(1, 1); };
  const Rig rig{{Lens({LensModel::kPinhole, 640, 480, 400, 401, 320, 240}), SE3()},
                {Lens({LensModel::kDoubleSphere, 64, 48, 30, 31, 32, 24, {-0.2, 0.6}}), pose()}};
  Observation observation(7, {10.5F, 20.25F}, Mat2f{{2, 1}, {1, 3}});
  observation.inverse_range_per_m = 0.25F;
  const View view{1,     1001, pose(), {observation}, {{1, 2, 3, 4}}, PlaceDescriptor{{5, 6}}, {0.6F, 0.8F},
                  "jpeg"};
  const Frame frame{1000, pose(), pose().log(), 1.5, {view}};
  const AnchoredPoint point{sampler.vector(1), sampler.direction(), 0.2};
  const Appearance appearance{{{9, 8, 7}, {0.1F, -0.2F}}, Eigen::Matrix<float, 3, 2>::Constant(0.01F)};
  return {RunStart{rig,
                   CalibrationTrust::kGuessed,
                   {0, 0.004},
                   {{"/a", "/bc"}, "/d", 1000, 30},
                   true,
                   "rover",
                   {"net", 0.5F}},
          Submap{rig,
                 2,
                 ScaleSource::kDepth,
                 {{frame, 3, 0.1, true}},
                 {{7, point, 0.01, appearance, {1, 2, 3}, true}},
                 {{3, pose(), frame}}},
          Loop{1, 3, {pose(), 1.1}, 4 * Mat7::Identity(), {{5, 7}}},
          Rejection{2, 3, RejectionReason::kScalesDisagree},
          Solution{{{rig, {{}, {pose(), 0.002, Vec6::Constant(0.1), Vec6::Constant(0.2)}}, 0.03, true}},
                   {{3, {pose(), 0.9}}},
                   {{7, {point, 0.02}}}},
          SubmapDepth{{{3, pose(), {4, 3, 2.5F, {1.5F, 1}}, "cells"}}},
          Merge{2}};
}

TEST(Encoding, RoundTripsEveryKind) {
  for (const Record& record : sample_records()) {
    EXPECT_EQ(encode(decode(record.index(), encode(record))), encode(record));
  }
  const auto submap = std::get<Submap>(decode(1, encode(sample_records()[1])));
  EXPECT_EQ(submap.rig[1].lens.intrinsics().coefficients, std::vector({-0.2, 0.6}));
  EXPECT_EQ(submap.keyframes[0].views[0].observations[0].pixel, Vec2f(10.5F, 20.25F));
  EXPECT_EQ(submap.frames[0].frame.views[0].place->features[1], 6);
  EXPECT_TRUE(submap.keyframes[0].provisional && submap.landmarks[0].borrowed);
}

// The sizes follow from docs/map-format.md. If they change, so must that page and the format version.
TEST(Encoding, HasTheDocumentedLayout) {
  std::vector<std::size_t> sizes;
  for (const Record& record : sample_records()) sizes.push_back(encode(record).size());
  EXPECT_THAT(sizes, testing::ElementsAre(315, 5335, 476, 9, 704, 93, 4));
  EXPECT_EQ(encode(sample_records()[3]), std::string("\2\0\0\0\3\0\0\0\3", 9));
}

TEST(Encoding, RefusesBytesCutShortOrLengthened) {
  for (const Record& record : sample_records()) {
    const std::string bytes = encode(record);
    for (std::size_t size = 0; size < bytes.size(); ++size) {
      const std::vector<char> cut(bytes.data(), bytes.data() + size);
      EXPECT_THROW(decode(record.index(), {cut.data(), size}), Error);
    }
    EXPECT_THROW(decode(record.index(), bytes + '\0'), Error);
    EXPECT_THROW(decode(std::variant_size_v<Record>, bytes), Error);
  }
}

TEST(Encoding, AlteredBytesGiveARecordOrAnError) {
  for (const Record& record : sample_records()) {
    const std::string bytes = encode(record);
    int refused = 0;
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      std::string altered = bytes;
      altered[i] = static_cast<char>(~altered[i]);
      refused += refuses([&] { decode(record.index(), altered); }, {}) ? 1 : 0;
    }
    EXPECT_GT(refused, 0) << record.index();
  }
}

TEST(Encoding, RefusesASubmapThatContradictsItself) {
  const auto refuses_after = [](void (*change)(Submap&), std::string_view problem) {
    Record record = sample_records()[1];
    change(std::get<Submap>(record));
    return refuses([&] { decode(1, encode(record)); }, {problem});
  };
  EXPECT_TRUE(refuses_after([](Submap& s) { s.rig.pop_back(); }, "camera that the rig lacks"));
  EXPECT_TRUE(refuses_after([](Submap& s) { s.landmarks.clear(); }, "not those observed"));
  EXPECT_TRUE(refuses_after([](Submap& s) { s.keyframes[0].views[0].descriptors.resize(2); }, "descriptors"));
  EXPECT_TRUE(refuses_after([](Submap& s) { s.frames[0].frame.velocity[0] = NAN; }, "not finite"));
}

std::string bytes_of(const fs::path& path) {
  return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

class StoredMap : public InFolder {
 protected:
  Store fill(int runs = 1) const {
    Store store = Store::create(path);
    for (int run = 0; run < runs; ++run) {
      for (const Record& record : records) store.append(record);
    }
    return store;
  }

  void fill_and_die() const {
    EXPECT_EXIT((fill(), std::raise(SIGKILL)), testing::KilledBySignal(SIGKILL),
                "");  // the store is still open
  }

  std::size_t count(bool last_run_only = false) const {
    std::size_t seen = 0;
    Store::open(path).read(
        [&](const Record& record) { EXPECT_EQ(encode(record), encode(records[seen++ % records.size()])); },
        last_run_only);
    return seen;
  }

  testing::AssertionResult is_refused(std::string_view cause) const {
    return refuses([&] { count(); }, {path.native(), cause});
  }

  void edit(const char* sql) const {
    sqlite3* database = nullptr;
    sqlite3_open(path.c_str(), &database);
    EXPECT_EQ(sqlite3_exec(database, sql, nullptr, nullptr, nullptr), SQLITE_OK);
    sqlite3_close(database);
  }

  std::ptrdiff_t file_count() const { return std::distance(fs::directory_iterator(folder), {}); }

  const fs::path path = folder / "map.db";
  const std::vector<Record> records = sample_records();
};

TEST_F(StoredMap, GivesBackAllRecordsOrThoseOfTheLastRun) {
  fill(3).seal();
  EXPECT_EQ(count(), 21);
  EXPECT_EQ(count(/*last_run_only=*/true), 7);
}

TEST_F(StoredMap, IsOneFileThatNothingChangesAfterwards) {
  fill();
  const std::string before = bytes_of(path);
  EXPECT_EQ(count(), 7);
  EXPECT_THROW(Store::open(path).append(records[0]), Error);
  EXPECT_TRUE(refuses([&] { Store::create(path); }, {"exists already"}));
  EXPECT_TRUE(bytes_of(path) == before);
  EXPECT_EQ(file_count(), 1);
}

TEST_F(StoredMap, CanBeReadWhileItGrows) {
  Store store = fill();
  Store::open(path).read([&](const Record& record) { store.append(record); });
  Store::open(path).read([&](const Record&) { store.seal(); });
  EXPECT_EQ(count(), 14);
}

TEST_F(StoredMap, SurvivesAKillAndIsNotChangedByReading) {
  fill_and_die();
  const auto contents = [&] { return bytes_of(path) + bytes_of(folder / "map.db-wal"); };
  ASSERT_GT(fs::file_size(folder / "map.db-wal"), 0);
  const std::string before = contents();
  EXPECT_EQ(count(), 7);
  EXPECT_TRUE(contents() == before);

  fs::resize_file(folder / "map.db-wal", fs::file_size(folder / "map.db-wal") - 1);
  EXPECT_EQ(count(), 6);
  fs::remove(folder / "map.db-wal");
  EXPECT_EQ(count(), 0);
}

TEST_F(StoredMap, OpensInAReadOnlyFolder) {
  const auto count_without_rights = [&] {
    for (const auto& file : fs::directory_iterator(folder)) fs::permissions(file, fs::perms{0444});
    fs::permissions(folder, fs::perms{0555});
    constexpr uid_t kNobody = 65534;  // permissions do not bind root
    EXPECT_EXIT(std::_Exit(getuid() == 0 && setuid(kNobody) != 0 ? 0 : static_cast<int>(count())),
                testing::ExitedWithCode(7), "");
    fs::permissions(folder, fs::perms::owner_all);
  };
  fill();
  count_without_rights();
  fs::remove(path);
  fill_and_die();
  count_without_rights();
}

TEST_F(StoredMap, RefusesWhatIsNotAMap) {
  EXPECT_TRUE(is_refused("is missing"));
  write("map.db", "");
  EXPECT_TRUE(is_refused("not an anyrig map"));
  edit("CREATE TABLE records (id)");
  EXPECT_TRUE(is_refused("not an anyrig map"));
  write("map.db", std::string(500, 'x'));
  EXPECT_TRUE(is_refused("not a database"));
}

TEST_F(StoredMap, RefusesANewerVersion) {
  fill();
  edit("PRAGMA user_version = 3");
  EXPECT_TRUE(is_refused("format version 3"));
}

TEST_F(StoredMap, NoticesAFlippedBit) {
  fill();
  std::string bytes = bytes_of(path);
  bytes.at(bytes.find(encode(records[2])) + 100) ^= 1;
  write("map.db", bytes);
  EXPECT_TRUE(is_refused("damaged at record 3"));
}

TEST_F(StoredMap, NoticesMissingRecords) {
  fill(2);
  edit("DELETE FROM records WHERE id = 3");
  EXPECT_TRUE(is_refused("damaged at record 4"));
  edit("DELETE FROM records WHERE id < 8");
  EXPECT_TRUE(is_refused("damaged at record 8"));
}

TEST_F(StoredMap, NoticesAFileCutShort) {
  fill(30);
  for (std::intmax_t size = std::ssize(bytes_of(path)) - 20'000; size > 100; size -= 20'000) {
    fs::resize_file(path, size);
    EXPECT_TRUE(is_refused("damaged")) << size;
  }
}

}  // namespace
}  // namespace anyrig
