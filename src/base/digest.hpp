#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

struct SHA256state_st;

namespace wg {

class Sha256 {
public:
    Sha256();
    ~Sha256();
    void update(std::string_view bytes);
    /// Lower-case hex. Call it once.
    std::string finish();

private:
    std::unique_ptr<SHA256state_st> state_;
};

std::string sha256(std::string_view bytes);
/// Against accidents only. Another standard library may give another number, which reads as a cache miss.
uint64_t quick_hash(std::string_view bytes);

}  // namespace wg
