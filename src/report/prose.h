// Pieces of text layout that all commands share. Each makes its input printable.
#pragma once

#include "analysis/finding.h"
#include "report/style.h"

namespace jitprobe::report {

// Wrapped at spaces, with `lead` before the first line and as many blanks before the others.
std::string paragraph(std::string_view lead, std::string_view text);

// With a blank line between them. Empty ones are left out.
std::string blocks_text(std::vector<std::string> blocks);

// Numbered, with evidence and fix. A cost too small to act on gets one quiet line.
std::string findings_text(const analysis::Findings& findings, const Style& style);

std::string notes_text(const std::vector<std::string>& notes, const Style& style);

// Columns as wide as their widest cell, with the first row as the heading. Those from
// `first_number` on are aligned to the right.
std::string table_text(const std::vector<std::vector<std::string>>& rows, const Style& style,
                       size_t first_number = SIZE_MAX);

}  // namespace jitprobe::report
