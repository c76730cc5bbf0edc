#pragma once

#include "compat/host.hpp"
#include "probe/pci.hpp"

namespace wg {

/// What a search for GPUs has to go on.
struct Probe {
    const Root& root;
    const Variables& variables;
    const HardwareFacts& facts;
    /// Whether NVML and nvidia-smi may be asked for what files do not tell. They can take seconds, or hang.
    bool may_ask_driver = false;

    [[nodiscard]] bool in_container() const;
};

/// Adds the GPUs, their drivers and what is wrong with either.
void detect_hardware(const Probe& probe, Host& host);
/// Changes with the node, its boot, its drivers and what of them this process can reach.
std::string hardware_fingerprint(const Probe& probe);

void detect_nvidia(const Probe& probe, const std::vector<PciGpu>& devices, Host& host);
void detect_amd(const Probe& probe, const std::vector<PciGpu>& devices, Host& host);

}  // namespace wg
