#include "packaging/pyproject.hpp"

#include "packaging/name.hpp"

namespace wg {

Metadata read_project_table(const Value& pyproject) {
    const Value& project = pyproject["project"];
    Metadata metadata;
    metadata.name = normalize_name(project["name"].as_text("project.name"));
    metadata.version = project["version"].text();
    metadata.requires_python = project["requires-python"].as_text("project.requires-python");
    metadata.requires_dist = project["dependencies"].as_strings("project.dependencies");
    for (const auto& [name, requirements] : project["optional-dependencies"].members()) {
        metadata.extras.push_back(normalize_name(name));
        for (const std::string& requirement : requirements.as_strings("project.optional-dependencies." + name)) {
            metadata.requires_dist.push_back(with_marker(requirement, "extra == \"" + metadata.extras.back() + '"'));
        }
    }
    if (project.is_null() || has(project["dynamic"].as_strings("project.dynamic"), "dependencies")) {
        metadata.certainty = Certainty::unreadable;
    }
    return metadata;
}

}  // namespace wg
