#pragma once

#include "base/digest.hpp"
#include "binary/inflate.hpp"
#include "identify/contents.hpp"
#include "os/terminal.hpp"
#include "packaging/link.hpp"

namespace wg {

struct OverBudget {};

/// Counts the bytes that are read, and shows the count. It is the same for any server, however that cuts up ranges.
class MeteredSource : public ByteSource {
public:
    MeteredSource(ByteSource& source, const Link& link, Depth depth, uint64_t budget)
        : source_(source), progress_("reading " + link.filename), whole_(depth == Depth::whole), budget_(budget) {}

    [[nodiscard]] uint64_t size() const override { return source_.size(); }
    void will_read(uint64_t offset, uint64_t length) override { source_.will_read(offset, length); }
    void will_read_in_order() override { source_.will_read_in_order(); }
    [[nodiscard]] uint64_t spent() const { return spent_; }

private:
    std::string read_inside(uint64_t offset, uint64_t length) override {
        if (length > budget_ - spent_) throw OverBudget();
        spent_ += length;
        progress_.update(std::min(spent_, size()), whole_ ? size() : 0);
        return source_.read(offset, length);
    }

    ByteSource& source_;
    Progress progress_;
    bool whole_;
    uint64_t budget_;
    uint64_t spent_ = 0;
};

/// Hashes a file while it is read in order, together with the parts that the reader passes over.
class HashedSource : public ByteSource {
public:
    explicit HashedSource(ByteSource& source) : source_(source) {}

    [[nodiscard]] uint64_t size() const override { return source_.size(); }
    void will_read(uint64_t offset, uint64_t length) override { source_.will_read(offset, length); }
    void will_read_in_order() override {
        in_order_ = true;
        source_.will_read_in_order();
    }
    std::string finish() {
        catch_up(size());
        return hash_.finish();
    }

private:
    void catch_up(uint64_t offset) {
        while (hashed_ < offset) {
            const std::string bytes = source_.read(hashed_, std::min(offset - hashed_, Unpacker::first_input));
            hash_.update(bytes);
            hashed_ += bytes.size();
        }
    }

    std::string read_inside(uint64_t offset, uint64_t length) override {
        if (in_order_) catch_up(offset);
        std::string bytes = source_.read(offset, length);
        if (in_order_ && offset + length > hashed_) {
            hash_.update(std::string_view(bytes).substr(hashed_ - offset));
            hashed_ = offset + length;
        }
        return bytes;
    }

    ByteSource& source_;
    Sha256 hash_;
    uint64_t hashed_ = 0;
    bool in_order_ = false;
};

}  // namespace wg
