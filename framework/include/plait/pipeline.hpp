#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "plait/graph.hpp"
#include "plait/source.hpp"

namespace plait {

struct PipelineSpec;

/// What a pipeline comes to for one rig, in plain words.
struct Outline {
  struct Edge {
    std::string input;
    std::string from;  ///< A node's name.
  };
  struct Entry {
    std::string name;
    std::string plugin;
    std::filesystem::path plugin_file;
    Role role = Role::kService;
    std::string sensor;  ///< Empty if it claims none.
    std::vector<Edge> edges;
  };

  std::vector<Entry> nodes;        ///< In the order that they run.
  std::string yaml;                ///< A pipeline file with every default filled in, which extends nothing.
  std::vector<std::string> notes;  ///< Choices that were made for the user, a sentence each.
};

/// How to estimate: nodes, their parameters and their edges, as files and settings give them. Every fault is an
/// InputError with the file, the line and the nearest valid name.
class Pipeline {
 public:
  /// A shipped pipeline by its name, or a file.
  static Pipeline load(const std::string& name_or_file);
  static Pipeline parse(std::string_view yaml);

  /// Lays a shipped overlay or a file over this pipeline, as if it extended it.
  Pipeline& with(const std::string& name_or_file);
  /// `node.key=value`, `node.inputs.name=[a, b]`, `node.inputs.name+=c` or `frames.key=value`.
  Pipeline& set(const std::string& assignment);

  const std::string& description() const;

  /// Checks the whole graph. With no rig, it supposes one sensor for each that is asked for.
  Outline outline(const Rig* rig = nullptr) const;
  /// Checks the whole graph, and makes its nodes.
  Graph build(Rig rig) const;
  /// Opens a recording with this pipeline's source node or, if it has none, as plait::open_source() does.
  std::unique_ptr<Source> open_source(const std::filesystem::path& recording) const;

 private:
  explicit Pipeline(PipelineSpec spec);

  std::shared_ptr<const PipelineSpec> spec_;
};

/// Opens a recording with the first source in `configs/sources.yaml` that recognises it.
std::unique_ptr<Source> open_source(const std::filesystem::path& recording);

}  // namespace plait
