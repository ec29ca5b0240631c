// Runs as results.json holds them. Cells and findings pass one at a time, so a large run is never
// held twice.
#pragma once

#include <filesystem>

#include "results/results.hpp"

namespace harness {

inline constexpr const char* results_file_name = "results.json";
inline constexpr const char* journal_file_name = "journal.jsonl";

// `run` is a run folder, or a results file itself. Throws InputError.
std::filesystem::path results_file_of(const std::filesystem::path& run);
Results read_results(const std::filesystem::path& run);

void write_results(const Results& results, const std::filesystem::path& folder);

// It has a journal and no results: it was killed, or still runs.
bool is_unfinished(const std::filesystem::path& run);

// Joins the shards of one run.
// The cells are those of one run, in its order, and tensors' files are absolute paths into the
// shards' folders. Findings and charts are only put side by side, since no shard saw the whole.
// Throws InputError if the folders are not different shards of one run.
Results merge_shards(const std::vector<std::filesystem::path>& runs);

// Whether no shard is missing or was interrupted.
bool has_every_shard(const Results& merged);

}  // namespace harness
