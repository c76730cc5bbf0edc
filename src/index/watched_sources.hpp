#pragma once

#include "base/digest.hpp"
#include "binary/inflate.hpp"

namespace wg {

struct OverBudget {};

/// Counts the bytes that are read, and tells the count. It is the same for any server, however that cuts up ranges.
class MeteredSource : public ByteSource {
public:
    static constexpr uint64_t unlimited = UINT64_MAX;

    MeteredSource(ByteSource& source, std::function<void(uint64_t)> tell, uint64_t budget = unlimited)
        : source_(source), tell_(std::move(tell)), budget_(budget) {}

    [[nodiscard]] uint64_t size() const override { return source_.size(); }
    void will_read(uint64_t offset, uint64_t length) override { source_.will_read(offset, length); }

    void will_read_all(const std::vector<ByteRange>& ranges) override {
        uint64_t bytes = 0;
        for (const ByteRange& range : ranges) bytes += std::min(range.length, size());
        source_.will_read_all(bytes <= budget_ - spent_ ? ranges : std::vector<ByteRange>());
    }

    /// A guess that is not read is not counted, so there is none near the end of a budget.
    void may_read(uint64_t offset, uint64_t length) override {
        if (length <= (budget_ - spent_) / 4) source_.may_read(offset, length);
    }

    [[nodiscard]] uint64_t spent() const { return spent_; }

private:
    std::string read_inside(uint64_t offset, uint64_t length) override {
        if (length > budget_ - spent_) throw OverBudget();
        spent_ += length;
        tell_(std::min(spent_, size()));
        return source_.read(offset, length);
    }

    ByteSource& source_;
    std::function<void(uint64_t)> tell_;
    uint64_t budget_;
    uint64_t spent_ = 0;
};

/// Hashes a file while it is read in order, together with the parts that the reader passes over.
class HashedSource : public ByteSource {
public:
    explicit HashedSource(ByteSource& source) : source_(source) {}

    [[nodiscard]] uint64_t size() const override { return source_.size(); }
    void will_read(uint64_t offset, uint64_t length) override { source_.will_read(offset, length); }
    void will_read_all(const std::vector<ByteRange>& /*ranges*/) override {
        in_order_ = true;
        source_.will_read_all({{0, size()}});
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
