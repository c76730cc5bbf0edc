#include "http/curl.hpp"

#include <dlfcn.h>

#include "base/error.hpp"
#include "config.hpp"

namespace wg {
namespace {

Curl load() {
    Curl functions;
#if WG_LINK_CURL
#define WG_BIND(name) functions.name = &curl_##name;
#else
    void* library = ::dlopen("libcurl.so.4", RTLD_LAZY);
    if (library == nullptr) throw environment_error(std::string("cannot load libcurl: ") + ::dlerror());
    const auto find = [library](const char* name) {
        void* symbol = ::dlsym(library, name);
        if (symbol == nullptr) throw environment_error(std::string("libcurl has no ") + name);
        return symbol;
    };
#define WG_BIND(name) functions.name = reinterpret_cast<decltype(functions.name)>(find("curl_" #name));
#endif
    WG_CURL_FUNCTIONS(WG_BIND)
    if (functions.global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) throw environment_error("libcurl failed to start");
    return functions;
}

}  // namespace

const Curl& curl() {
    static const Curl functions = load();
    return functions;
}

}  // namespace wg
