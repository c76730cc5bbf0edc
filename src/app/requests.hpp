#pragma once

#include "app/invocation.hpp"
#include "compat/host.hpp"
#include "index/index_catalog.hpp"

namespace wg {

/// Local files, and requirements files at URLs.
class RealFiles final : public InputFiles {
public:
    explicit RealFiles(Invocation& invocation) : invocation_(invocation) {}

    std::string read(const std::string& location) override;
    bool exists(const std::string& path) override;
    bool is_directory(const std::string& path) override;
    std::string absolute(const std::string& path) override;

private:
    Invocation& invocation_;
    /// A pipe can be read only once.
    static inline std::map<std::string, std::string> pipes_;
};

/// The requirements, the files of `-r` and `-c`, and the index options of every layer.
Input read_input(Invocation& invocation, const Strings& requirements);

/// The catalog and the request for one input.
struct Problem {
    Problem(Invocation& invocation, Input user_input, const std::vector<Host>& hosts);

    Input input;
    IndexCatalog catalog;
    Request request;
};

}  // namespace wg
