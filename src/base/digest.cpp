#include "base/digest.hpp"

// The EVP interface loads providers and configuration, which takes 2 ms; these functions take none.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include "base/text.hpp"

namespace wg {

Sha256::Sha256() : state_(std::make_unique<SHA256_CTX>()) {
    SHA256_Init(state_.get());
}

Sha256::~Sha256() = default;

void Sha256::update(std::string_view bytes) {
    SHA256_Update(state_.get(), bytes.data(), bytes.size());
}

std::string Sha256::finish() {
    std::string digest(SHA256_DIGEST_LENGTH, '\0');
    SHA256_Final(reinterpret_cast<unsigned char*>(digest.data()), state_.get());
    return to_hex(digest);
}

std::string sha256(std::string_view bytes) {
    Sha256 hash;
    hash.update(bytes);
    return hash.finish();
}

uint64_t quick_hash(std::string_view bytes) {
    return std::hash<std::string_view>()(bytes);
}

}  // namespace wg
