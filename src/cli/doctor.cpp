#include "app/diagnosing.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "os/process.hpp"

namespace wg {

int run_doctor(Invocation& invocation, const Strings& operands) {
    const Diagnosis diagnosis = diagnose(invocation, operands);
    const Variables& variables = invocation.variables();
    if (invocation.settings().flag("report")) {
        print(Stream::out, diagnosis_markdown(diagnosis, {home_directory(variables),
                                                          variables.first_of({"USER", "LOGNAME"}), node_name()}));
    } else if (invocation.settings().flag("json")) {
        print(Stream::out, diagnosis_json(diagnosis).to_json());
    } else {
        TextPage page = page_for(Stream::out, variables);
        write_diagnosis(page, diagnosis);
        print(Stream::out, page.text());
    }
    return std::ranges::count(diagnosis.findings, Severity::error, &Finding::severity) > 0 ? 1 : 0;
}

}  // namespace wg
