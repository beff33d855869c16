#include "test/stress/supervisor.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <new>
#include <thread>
#include <utility>

#include "cache/volume/flash_path.h"
#include "test/stress/disk_damage.h"
#include "test/stress/run.h"
#include "test/support/copy_directory.h"
#include "util/errors.h"

namespace warmstone::stress {
namespace {

namespace fs = std::filesystem;

constexpr int kHangSeconds = 120;

void Replace(const std::string& target, const std::string& source) {
  fs::remove_all(target);
  if (fs::exists(source)) ReplaceWithCopy(target, source);
}

Status Failure(std::string message) { return {StatusCode::kCorruption, std::move(message)}; }

}  // namespace

Supervisor::Supervisor(Setup setup, Tally& tally)
    : setup_(std::move(setup)),
      tally_(tally),
      dice_(setup_.seed),
      shared_(MakeSharedMemory<Shared>(NewValues(), tally)) {}

Status Supervisor::RunChild() {
  Meddle();
  shared_->ReleaseFate();
  shared_->lost_power = false;
  shared_->delayed_loader_reads = 0;
  std::array<int, 2> pipe{};
  if (::pipe(pipe.data()) != 0) return ErrnoStatus("pipe", errno);
  const uint64_t damage_seed = dice_.OneIn(shared_->killed_at_work ? 2 : 8) ? dice_.Seed() : 0;
  const pid_t child = ::fork();
  if (child == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (damage_seed != 0) DamageDataDisk(*shared_, setup_, damage_seed);
    RunUntilCrash(*shared_, setup_, pipe[1]);
  }
  Status status = child < 0 ? ErrnoStatus("fork", errno) : Status();
  ::close(pipe[1]);
  if (status.ok()) status = Watch(child, pipe[0]);
  ::close(pipe[0]);
  return status;
}

std::string Supervisor::RecentRuns() const {
  const uint64_t last = shared_->run;
  std::string text;
  for (uint64_t run = last > 3 ? last - 3 : 1; run <= last; ++run) {
    text += fmt::format("run {}: {}\n", run, PlanRun(setup_, run).ToString());
  }
  return text;
}

// The largest size gives more data than a flash device holds. The first database has it.
Values Supervisor::NewValues() {
  const uint32_t usual_bytes = databases_ == 0 ? 1500 : dice_.Pick({20U, 100U, 100U, 400U, 1500U});
  ++tally_.databases;
  return {++databases_, usual_bytes};
}

// What an administrator or a failing device might do between two runs. The flash stays when the
// database is replaced, and the other way round.
void Supervisor::Meddle() {
  const Paths& paths = setup_.paths;
  const std::string flash = paths.flash(0);
  if (dice_.OneIn(200)) {
    for (int i = 0; i < kPlaces; ++i) fs::remove_all(paths.place(i));
    shared_->model.~Model();
    new (&shared_->model) Model(NewValues());
  } else if (dice_.OneIn(40)) {
    for (int i = 0; i < kPlaces; ++i) Replace(paths.place(i) + ".copy", paths.place(i));
    if (!model_of_copy_) model_of_copy_ = std::make_unique<Model>(Values());
    model_of_copy_->CopyFrom(shared_->model);
  } else if (model_of_copy_ && dice_.OneIn(60)) {
    for (int i = 0; i < kPlaces; ++i) Replace(paths.place(i), paths.place(i) + ".copy");
    shared_->model.CopyFrom(*model_of_copy_);
    shared_->phase = Phase::kOpening;  // Nobody knows how that copy's run ended.
    shared_->killed_at_work = false;
    ++tally_.restores;
  } else if (dice_.OneIn(30)) {
    Replace(flash + ".copy", flash);
  } else if (dice_.OneIn(50)) {
    Replace(flash, flash + ".copy");
    ++tally_.flash_tamperings;
  } else if (dice_.OneIn(40)) {
    DamageFlash();
  } else if (dice_.OneIn(8) && PlanRun(setup_, shared_->run + 1).hash_mask == ~uint64_t{0}) {
    // One device of several, or all of them. A shortened hash would match nothing in the record.
    const int last = dice_.Pick({0, kMostFlashDevices - 1});
    for (int device = 0; device <= last; ++device) fs::remove_all(paths.flash(device));
    ++tally_.flash_wipes;
  }
}

void Supervisor::DamageFlash() {
  const fs::path path = fs::path(setup_.paths.flash(0)) / kFlashFileName;
  const int bytes = fs::exists(path) ? static_cast<int>(fs::file_size(path)) : 0;
  if (bytes == 0) return;
  ++tally_.flash_tamperings;
  if (dice_.OneIn(5)) return fs::resize_file(path, dice_.Below(bytes));
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  for (int spots = dice_.Pick({10, 100, 1000}); spots > 0; --spots) {
    file.seekp(dice_.Below(bytes)).put(static_cast<char>(dice_.Below(256)));
  }
}

Status Supervisor::Watch(int child, int pipe) {
  bool killed = false;
  uint64_t progress = 0;
  int still_seconds = 0;
  for (pollfd request{pipe, POLLIN, 0}; !killed && still_seconds < kHangSeconds;) {
    const uint64_t before = std::exchange(progress, shared_->run + shared_->progress);
    still_seconds = progress == before ? still_seconds + 1 : 0;
    if (::poll(&request, 1, 1000) <= 0) continue;
    std::chrono::microseconds delay{};
    if (::read(pipe, &delay, sizeof delay) <= 0) break;
    std::this_thread::sleep_for(delay);
    // A child that holds its fate for good is about to exit, which closes the pipe.
    for (int waited = 0; !killed && waited < kHangSeconds * 1000; ++waited) {
      killed = shared_->TryToHoldFate();
      if (!killed && ::poll(&request, 1, 1) > 0) break;
    }
  }
  const bool hung = still_seconds >= kHangSeconds;
  if (killed || hung) ::kill(child, hung ? SIGABRT : SIGKILL);
  int status = 0;
  if (::waitpid(child, &status, 0) < 0) return ErrnoStatus("waitpid", errno);
  if (hung) return Failure(fmt::format("the child made no progress for {} s", kHangSeconds));
  if (WIFEXITED(status))
    return Failure(fmt::format("the child's status is {}", WEXITSTATUS(status)));
  if (WTERMSIG(status) != SIGKILL || (!killed && !shared_->lost_power)) {
    return Failure(fmt::format("the child died of signal {}", WTERMSIG(status)));
  }
  shared_->killed_at_work = killed && shared_->phase == Phase::kWorking;
  (killed ? tally_.kills : tally_.power_losses).Add(shared_->phase);
  if (shared_->refilling.exchange(false)) ++tally_.while_refilling.crashes;
  if (shared_->delayed_loader_reads > 0) {
    (killed ? tally_.while_loading.kills : tally_.while_loading.power_losses).Add(shared_->phase);
  }
  return {};
}

}  // namespace warmstone::stress
