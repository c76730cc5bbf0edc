// test_inspect.py runs these, since they need its server. The wheel has one library of 8 MB, with sm_80 code at its
// start and sm_90 code at its end.
#include "index/wheel_reader.hpp"

#include <doctest/doctest.h>

namespace wg {
namespace {

const char* const served_wheel = std::getenv("WHEELGUARD_TEST_WHEEL");

struct ServedWheel {
    TemporaryDirectory folder{"."};
    Link link = RawLink{served_wheel}.link();
    Notices notices;
    Cache cache{folder.path() + "/cache", "", notices};
    HttpClient network{{}};
    HttpClient no_network{{.offline = true}};
    WheelReader reader{network, cache, folder.path()};
    WheelReader offline{no_network, cache, folder.path()};

    /// Checks that an empty cache, this one, and this one with no network all give one answer.
    Reading read(Depth depth, uint64_t budget) {
        Cache empty("", "", notices);
        Reading cold = WheelReader(network, empty, folder.path()).read(link, depth, budget);
        for (WheelReader* warm : {&reader, &offline}) {
            const Reading again = warm->read(link, depth, budget);
            CHECK((again.contents.has_value() == cold.contents.has_value() && again.cost == cold.cost));
            CHECK(again.contents.value_or(Contents()).save() == cold.contents.value_or(Contents()).save());
        }
        return cold;
    }
};

}  // namespace

TEST_SUITE_BEGIN("served" * doctest::skip(served_wheel == nullptr));

TEST_CASE_FIXTURE(ServedWheel, "a reading by ranges keeps to its budget") {
    CHECK_FALSE(offline.read(link, Depth::prefix, 1 << 30).contents);
    CHECK_FALSE(read(Depth::prefix, 1000).contents);
    const Reading prefix = read(Depth::prefix, 1 << 30);
    REQUIRE(prefix.contents);
    CHECK((prefix.contents->partial && prefix.contents->build()->kernels.sampled));
    CHECK(prefix.contents->build()->kernels.native == Strings{"sm_80"});
    CHECK(prefix.cost < prefix.contents->size / 4);
    CHECK(read(Depth::prefix, prefix.cost).contents);
    CHECK_FALSE(read(Depth::prefix, prefix.cost - 1).contents);

    const uint64_t size = prefix.contents->size;
    CHECK(read(Depth::whole, size - 1).cost == 0);
    const Reading whole = read(Depth::whole, size);
    CHECK((whole.cost == size && !whole.contents.value().partial));
    CHECK(whole.contents->build()->kernels.native == Strings{"sm_80", "sm_90"});
    CHECK_FALSE(read(Depth::whole, size - 1).contents);
    CHECK(read(Depth::prefix, size).cost == prefix.cost);
}

TEST_CASE_FIXTURE(ServedWheel, "a server without ranges costs the whole wheel") {
    const Reading over = read(Depth::prefix, 4 << 20);
    CHECK((!over.contents && over.cost == 0));
    const Reading all = read(Depth::prefix, 1 << 30);
    CHECK((all.cost == all.contents.value().size && !all.contents->partial));
}

TEST_CASE_FIXTURE(ServedWheel, "a download is kept only if it matches its hash") {
    const std::string downloads = folder.path() + "/downloads";
    reader.keep_downloads_in(downloads);
    Link wrong = link;
    wrong.sha256 = std::string(64, '0');
    CHECK_THROWS_AS(reader.read(wrong, true), Error);
    CHECK((list_directory(downloads).empty() && reader.downloaded(link).empty()));
    CHECK(reader.read(link, true).gpu_code() == Presence::found);
    FileSource kept(reader.downloaded(link));
    CHECK((sha256_of(kept) == link.sha256 && list_directory(downloads) == Strings{link.filename}));
}

TEST_SUITE_END();

}  // namespace wg
