#pragma once

#include "installers/index_client.hpp"
#include "resolve/request.hpp"
#include "resolve/resolution.hpp"
#include "source/build_environment.hpp"

// Source builds, as part of an answer.
namespace wg {

struct BuildTerms {
    /// The installer is about to run here. Otherwise the answer only describes, perhaps for another machine.
    bool builds_here = false;
    /// A build that is sure to fail makes the answer a refusal, rather than a warning.
    bool may_refuse = false;
    /// The build of a framework that the environment has already. Not set where none is looked at.
    std::function<std::optional<FrameworkBuild>(const std::string& name)> installed;
    /// The answer's own framework will not be there to build against, as under `pip wheel` or `--target`.
    bool takes_only_installed = false;
    /// Solves a request anew. Not set where the answer is someone else's pick, and must stand.
    std::function<Resolution(const Request&)> solve;
};

/// Finds the packages of `resolution` that are built from source, and adds what the toolchain makes of them. Where
/// the framework's build does not suit the compiler, `request` and `resolution` become those for one that does.
SourceBuilds settle_source_builds(IndexClient& client, const Target& target, Request& request, Resolution& resolution,
                                  const BuildTerms& terms);

/// The same for an answer of the resolver's, which is not installed now.
SourceBuilds settle_answer_builds(IndexClient& client, const Target& target, Catalog& catalog, Request& request,
                                  Resolution& resolution, bool may_refuse);

/// The same for an installer's own pick or a lock, which stands. The request that led to it gives the advice.
void judge_picked_builds(IndexClient& client, const Target& target, Catalog& catalog, Request request,
                         Resolution& pick);

bool is_built_from_source(const ResolvedPackage& package);
/// Looks into a source archive or folder. Nothing if it is out of sight.
std::optional<SourceTree> look_at_source(IndexClient& client, const Link& link);
/// The vendor that the target has source compiled for; `cpu` if it wants none.
Runtime runtime_to_compile_for(const Target& target);
/// None if the answer does not have that framework, or does not know its build.
std::optional<FrameworkBuild> framework_in(const Resolution& resolution, const std::string& name);
/// This machine's toolchain and limits, or those under `--root`.
BuildCase local_build_case(const Setup& setup, const Target& target, Runtime runtime,
                           std::vector<SourcePackage> packages, std::optional<FrameworkBuild> framework);

}  // namespace wg
