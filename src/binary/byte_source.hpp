#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace wg {

struct ByteRange {
    uint64_t offset = 0;
    uint64_t length = 0;
};

/// Bytes that can be read at any offset: a file, or a remote one through HTTP ranges.
class ByteSource {
public:
    virtual ~ByteSource() = default;
    [[nodiscard]] virtual uint64_t size() const = 0;

    /// Exactly `length` bytes. Throws if they lie outside the source.
    std::string read(uint64_t offset, uint64_t length) {
        if (offset > size() || length > size() - offset) throw bad_input("the file is cut short");
        return read_inside(offset, length);
    }

    /// Says that the range is about to be read in pieces, so that a remote source can fetch it at once.
    virtual void will_read(uint64_t /*offset*/, uint64_t /*length*/) {}
    /// Says that all these are about to be read, so that a remote source can fetch them side by side.
    virtual void will_read_all(const std::vector<ByteRange>& /*ranges*/) {}
    /// Says that the reader will go on to this range unless it finds what it seeks first.
    virtual void may_read(uint64_t /*offset*/, uint64_t /*length*/) {}

private:
    virtual std::string read_inside(uint64_t offset, uint64_t length) = 0;
};

class MemorySource : public ByteSource {
public:
    explicit MemorySource(std::string bytes) : bytes_(std::move(bytes)) {}
    [[nodiscard]] uint64_t size() const override { return bytes_.size(); }

private:
    std::string read_inside(uint64_t offset, uint64_t length) override { return bytes_.substr(offset, length); }

    std::string bytes_;
};

/// Receives a stream piece by piece, and returns false when it has seen enough.
using ByteSink = std::function<bool(std::string_view)>;

}  // namespace wg
