#include "cuda/frameworks/knowledge.h"

#define TOML_ENABLE_FORMATTERS 0
#define TOML_ENABLE_WINDOWS_COMPAT 0
#include <toml++/toml.h>

#include "support/error.h"
#include "support/text.h"
#include "support/views.h"

namespace jitprobe {
namespace {

// Hands out a table's values, and rejects those of the wrong type and those that nobody asks for.
class Row {
 public:
  Row(toml::table table, std::string origin, std::deque<std::string>& texts)
      : table_(std::move(table)), origin_(std::move(origin)), texts_(texts) {}

  const std::string& origin() const { return origin_; }

  void check(bool holds, std::string_view key, std::string_view fault) const {
    if (!holds) throw Error(format("{}: '{}' {}", origin_, key, fault));
  }

  void require(std::initializer_list<std::string_view> keys) const {
    for (const std::string_view key : keys) check(table_.contains(key), key, "is missing");
  }

  bool has(std::string_view key) const { return table_.contains(key); }

  std::string_view text(std::string_view key) {
    return texts_.emplace_back(take<std::string>(key, "must be a string").value_or(""));
  }

  std::optional<bool> flag(std::string_view key) {
    return take<bool>(key, "must be true or false");
  }

  int number(std::string_view key) {
    return static_cast<int>(take<int64_t>(key, "must be a number").value_or(0));
  }

  Words words(std::string_view key) {
    Words words;
    for (const toml::node& item :
         take<toml::array>(key, "must be a list").value_or(toml::array())) {
      check(item.is_string(), key, "must hold only strings");
      words.emplace_back(texts_.emplace_back(item.as_string()->get()));
    }
    return words;
  }

  // These two give each table under `key` to `read`.
  template <class Read>
  auto table(std::string_view key, Read read) {
    return read_whole(take<toml::table>(key, "must be a table").value_or(toml::table()),
                      format("{}, {}", origin_, key), read);
  }

  template <class Value, class Read>
  void append_rows(std::string_view key, std::vector<Value>& values, Read read) {
    size_t number = 0;
    for (const toml::node& item :
         take<toml::array>(key, "must be a list").value_or(toml::array())) {
      check(item.is_table(), key, "must hold only tables");
      values.push_back(
          read_whole(*item.as_table(), format("{}, {} {}", origin_, key, ++number), read));
    }
  }

  void reject_unread_keys() const {
    if (!table_.empty()) check(false, table_.begin()->first.str(), "is not a known key");
  }

 private:
  template <class Value>
  std::optional<Value> take(std::string_view key, std::string_view fault) {
    const toml::node* node = table_.get(key);
    if (node == nullptr) return std::nullopt;
    check(node->is<Value>(), key, fault);
    std::optional<Value> value = node->ref<Value>();
    table_.erase(key);
    return value;
  }

  template <class Read>
  auto read_whole(toml::table table, std::string origin, Read read) {
    Row row(std::move(table), std::move(origin), texts_);
    auto value = read(row);
    row.reject_unread_keys();
    return value;
  }

  toml::table table_;
  std::string origin_;
  std::deque<std::string>& texts_;
};

Framework::Cache read_cache(Row& row) {
  Framework::Cache cache{.variable = row.text("variable"),
                         .default_folder = row.text("default_folder"),
                         .short_name = row.text("short_name"),
                         .home_variable = row.text("home_variable"),
                         .own_folder_mark = row.text("own_folder_mark"),
                         .work_folders = row.words("work_folders"),
                         .extra_setting = row.text("extra_setting"),
                         .below_variable = row.text("below_variable"),
                         .opt_in = row.text("opt_in"),
                         .prebuilt = row.text("prebuilt"),
                         .named_in_code = row.words("named_in_code"),
                         .beside_source = row.text("beside_source"),
                         .tuning_files = row.text("tuning_files"),
                         .tuning_obstacle = row.text("tuning_obstacle"),
                         .follows_xdg = row.flag("follows_xdg").value_or(true),
                         .is_list = row.flag("is_list") == true,
                         .only_first_rank_writes = row.flag("only_first_rank_writes") == true};
  row.check(cache.variable.empty() || !cache.short_name.empty(), "short_name", "is missing");
  row.append_rows("switches", cache.switches, [](Row& each) {
    each.require({"variable", "values"});
    return Framework::Switch{each.text("variable"), each.words("values"),
                             each.flag("inverted") == true};
  });
  return cache;
}

Framework read_framework(Row& row) {
  row.require({"name"});
  Framework framework{.name = row.text("name"),
                      .label = row.text("label"),
                      .range_of_compile = row.text("range_of_compile"),
                      .cache = row.table("cache", read_cache)};
  framework.files = row.table("files", [](Row& part) {
    return Framework::Files{part.words("packages"), part.words("prefixes")};
  });
  framework.rebuild = row.table("rebuild", [](Row& part) {
    if (part.has("setting")) part.require({"target", "separator"});
    return Framework::Rebuild{part.text("setting"), part.text("target"), part.text("separator"),
                              part.text("part")};
  });
  framework.calls = row.table("calls", [](Row& part) {
    return Framework::Calls{part.text("package_prefix"), part.text("file_prefix"),
                            part.text("through_bindings_if_loaded")};
  });
  framework.children = row.table("children", [](Row& part) {
    return Framework::Children{part.text("if_loaded"),   part.words("compilers"),
                               part.words("shipped_in"), part.text("source_suffix"),
                               part.text("build_tool"),  part.text("own_sources")};
  });
  framework.host = row.table("host", [](Row& part) {
    return Framework::Host{part.text("path"), part.words("guest_folders"),
                           part.text("compiles_with")};
  });
  framework.is_untried = row.flag("untried") == true;
  return framework;
}

Place::Role read_role(Row& row) {
  using enum Place::Role;
  static const std::map<std::string_view, Place::Role> roles{{"", none},
                                                             {"import", import},
                                                             {"bytecode", bytecode},
                                                             {"compile", compile},
                                                             {"autotune", autotune},
                                                             {"compute", compute},
                                                             {"peer-wait", peer_wait},
                                                             {"lock-wait", lock_wait}};
  const auto found = roles.find(row.text("role"));
  row.check(found != roles.end(), "role", "is not a known role");
  if (found->second == compile || found->second == autotune) row.require({"framework"});
  return found->second;
}

Stage read_stage(Row& row) {
  const auto* found = std::ranges::find(stages, row.text("stage"), &StageNames::id);
  row.check(found != stages.end(), "stage", "is not a known stage");
  return found->stage;
}

Place::Advice read_advice(Row& row) {
  for (const std::string_view key :
       {"finding", "cause", "evidence", "fix", "lines", "risk", "if_source_has"}) {
    if (row.has(key)) row.require({"finding", "fix"});
  }
  if (row.has("trial_python")) row.require({"lines", "trial_after_import"});
  const Words lines = row.words("lines");
  for (const std::string_view line : lines) {
    const auto setting = parse_export(line);
    row.check(!setting || is_word(setting->word, "-_=.,:/"), "lines",
              "must export NAME=WORD or NAME=\"$NAME WORD\"");
  }
  return {.finding = row.text("finding"),
          .cause = row.text("cause"),
          .evidence = row.text("evidence"),
          .fix = row.text("fix"),
          .before_lines = row.text("before_lines"),
          .lines = lines,
          .lines_cut_off = row.text("lines_cut_off"),
          .risk = row.text("risk"),
          .if_source_has = row.text("if_source_has"),
          .only_for = row.text("only_for"),
          .spares = row.words("spares"),
          .trial_python = row.text("trial_python"),
          .trial_after_import = row.text("trial_after_import"),
          .changes_results = row.flag("changes_results") == true,
          .saves = row.flag("saves") == true,
          .is_needed = row.flag("needed") == true,
          .outranks_inner = row.flag("outranks_inner") == true};
}

Place read_place(Row& row, std::span<const Framework> frameworks) {
  row.require({"step", "frames", "versions", "source"});
  if (row.has("once_per_compile")) row.require({"framework"});
  Place place{.origin = row.origin(),
              .step = row.text("step"),
              .versions = row.text("versions"),
              .frames = row.words("frames"),
              .process = row.text("process"),
              .role = read_role(row),
              .stage = read_stage(row),
              .is_cacheable = row.flag("cacheable"),
              .is_once_per_compile = row.flag("once_per_compile") == true,
              .asks_a_server = row.flag("asks_a_server") == true,
              .is_untried = row.flag("untried") == true,
              .advice = read_advice(row)};
  const auto is_frame = [](std::string_view frame) {
    return contains(frame, ":") && !frame.starts_with(':');
  };
  row.check(!place.frames.empty() && std::ranges::all_of(place.frames, is_frame), "frames",
            "must be like [\"PART-OF-PATH:FUNCTION\"]");
  row.check(place.advice.if_source_has.empty() || is_frame(place.advice.if_source_has),
            "if_source_has", "must be like \"PACKAGE/FILE:WORD\"");
  row.check(!place.versions.empty(), "versions", "is empty");
  // It is for whoever checks the row against a later release.
  row.check(!row.text("source").empty(), "source", "is empty");
  if (row.has("framework")) {
    const auto found = std::ranges::find(frameworks, row.text("framework"), &Framework::name);
    row.check(found != frameworks.end(), "framework", "names none that has a row");
    place.framework = &*found;
  }
  return place;
}

KnownFailure read_failure(Row& row) {
  row.require({"id", "cause", "evidence", "fix", "source"});
  row.check(row.has("says") || row.has("signal"), "says", "is missing");
  row.check(!row.text("source").empty(), "source", "is empty");
  KnownFailure failure{.id = row.text("id"),
                       .says = row.words("says"),
                       .signal = row.number("signal"),
                       .after = row.text("after"),
                       .needs_full_shared_memory = row.flag("needs_full_shared_memory") == true,
                       .needs_oom_kill = row.flag("needs_oom_kill") == true,
                       .cause = row.text("cause"),
                       .evidence = row.text("evidence"),
                       .fix = row.text("fix"),
                       .lines = row.words("lines"),
                       .limit = row.text("limit")};
  row.check(failure.limit.empty() || is_listed(failure.limit, "shared-memory memlock"), "limit",
            "is not a known limit");
  return failure;
}

KnownLibrary read_library(Row& row) {
  row.require({"names", row.has("wheel") ? "folder" : "fix"});
  return {row.words("names"), row.text("wheel"), row.text("folder"), row.text("fix"),
          row.words("lines")};
}

toml::table parse(const EmbeddedFile& file) {
  try {
    return toml::parse(file.content);
  } catch (const toml::parse_error& error) {
    throw Error(
        format("{}, line {}: {}", file.name, error.source().begin.line, error.description()));
  }
}

}  // namespace

Knowledge::Knowledge(std::span<const EmbeddedFile> files) {
  std::deque<Row> documents;
  for (const EmbeddedFile& file : files) {
    documents.emplace_back(parse(file), std::string(file.name), texts)
        .append_rows("framework", frameworks, read_framework);
  }
  // A place may name a framework of any file.
  for (Row& document : documents) {
    document.append_rows("place", places, [this](Row& row) { return read_place(row, frameworks); });
    document.append_rows("failure", failures, read_failure);
    document.append_rows("library", libraries, read_library);
    document.reject_unread_keys();
  }
}

}  // namespace jitprobe
