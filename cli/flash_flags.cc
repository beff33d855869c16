#include "cli/flash_flags.h"

namespace warmstone {

void FlashFlags::AddTo(FlagSet& flags) {
  for (size_t i = 0; i < kFlashSettings.size(); ++i) {
    const FlashSettingInfo& setting = kFlashSettings[i];
    const std::string name = "flash_" + std::string(setting.name);
    if (setting.name == "required") {
      flags.Bool(name, required_, std::string(setting.help));
    } else {
      flags.Text(name, values_[i], std::string(setting.value), std::string(setting.help));
    }
  }
}

Result<FlashOptions> FlashFlags::Parse(const std::string& default_path) const {
  FlashSettings given = settings();
  if (!default_path.empty()) given.emplace(given.begin(), "path", default_path);
  return ParseFlashSettings(given);
}

FlashSettings FlashFlags::settings() const {
  FlashSettings settings;
  if (required_) settings.emplace_back("required", "true");
  for (size_t i = 0; i < kFlashSettings.size(); ++i) {
    if (!values_[i].empty()) settings.emplace_back(kFlashSettings[i].name, values_[i]);
  }
  return settings;
}

}  // namespace warmstone
