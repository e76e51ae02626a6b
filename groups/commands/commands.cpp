// The command lines of `node` and `cluster`.

#include <iostream>

#include <fmt/core.h>
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "groups/cluster/files.hpp"
#include "groups/commands/reports.hpp"
#include "groups/daemon/process.hpp"
#include "groups/daemon/session.hpp"
#include "groups/launch/bundle.hpp"
#include "groups/launch/own_commands.hpp"

namespace grp {
namespace {

namespace fs = std::filesystem;

constexpr int some_nodes_failed = 1;
constexpr int bad_usage = 2;

constexpr const char* cluster_examples = R"(Examples:
  {0} cluster init grid --node n1=10.0.0.11 --node n2=10.0.0.12
  {0} cluster up --cluster grid/cluster.toml
  {0} cluster status --cluster grid/cluster.toml --format json

Exit status: 0 on success, 1 if some node does not answer, start or stop, and 2 for bad usage or a
mistake in the cluster's files.)";

class command_line {
 public:
  explicit command_line(const program& self) : self_(self), app_("", self.name) {
    app_.require_subcommand(1);
    add_node_command();
    add_cluster_commands();
  }

  int run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : bad_usage;
    }
    if (!action_) {
      std::cerr << app_.help();
      return bad_usage;
    }
    int status = action_();
    if (!std::cout.flush()) throw cluster_error{"cannot write to standard output"};
    return status;
  }

 private:
  CLI::App& add(CLI::App& parent, const char* name, const char* summary, int (command_line::*action)()) {
    return *parent.add_subcommand(name, summary)->callback([this, action] {
      action_ = [this, action] { return (this->*action)(); };
    });
  }

  CLI::Option* add_file(CLI::App& command) {
    return command.add_option("--cluster", file_, "The cluster file, or its folder")->type_name("FILE.toml");
  }

  void add_node_command() {
    auto& command = add(app_, "node", "Serve jobs as one node of a cluster", &command_line::node);
    add_file(command);
    command.add_option("--name", name_, "Which of its nodes this is")->type_name("NAME")->required();
    command
        .add_option("--credentials", credentials_,
                    "Its credentials, if they are not where the cluster file says")
        ->type_name("FILE.pem");
    command.add_flag("--nice", nice_, "Use only the processor time that other programs leave");
    for (const auto& x : self_.own_options)
      command.add_option_function<std::string>(x.flag, x.take, x.help)->type_name(x.value_name);
    // For `cluster up` and `cluster down`.
    command.add_flag("--launched", launched_)->group("");
    command.add_option("--kill", mark_to_kill_)->group("");
  }

  void add_cluster_commands() {
    auto& all = *app_.add_subcommand("cluster", "Set up, start, watch and stop a cluster");
    all.require_subcommand(0, 1)->footer(fmt::format(cluster_examples, self_.name));
    auto& init = add(all, "init", "Write DIR/cluster.toml, and credentials beside it", &command_line::init);
    init.add_option("--node", nodes_, "A node, with an optional :PORT; repeatable")
        ->type_name("NAME=ADDRESS")
        ->required();
    auto& up = add(all, "up", "Start the nodes that are not running, over ssh", &command_line::up);
    auto& status = add(all, "status", "Show what each node is doing", &command_line::status);
    auto& down = add(all, "down", "Stop the nodes", &command_line::down);
    auto& issue = add(all, "credentials", "Make the credentials that a written or edited cluster file lacks",
                      &command_line::issue_credentials);
    auto& client = add(all, "add-client", "Write the cluster file and a new client's credentials into DIR",
                       &command_line::new_client);
    client.add_option("name", name_, "The client's name")->type_name("NAME")->required();
    for (auto* command : {&up, &status, &down, &issue, &client}) add_file(*command)->required();
    for (auto* command : {&up, &status})
      command->add_option("--format", format_, "Of the status")
          ->check(CLI::IsMember({"table", "text", "json"}));
    for (auto* command : {&init, &client}) {
      command->add_option("folder", folder_, "Made if it does not exist")->type_name("DIR")->required();
      command->add_flag("--force", force_, "Replace existing files");
    }
  }

  int node() {
    if (!mark_to_kill_.empty()) {
      detail::kill_marked(mark_to_kill_);
      std::cout << "node " << name_ << detail::is_stopped << '\n';
      return 0;
    }
    if (!launched_ && file_.empty()) throw cluster_error{"--cluster is required"};
    auto grid = launched_ ? receive_cluster() : cluster::load(file_);
    if (!credentials_.empty()) grid.identity = read_credentials(credentials_);
    if (launched_) detail::detach_process();
    auto let_launcher_go = [this](multicast::endpoint) {
      if (launched_) detail::close_standard_streams();
    };
    run_node(self_, grid, name_, {nice_, let_launcher_go});
  }

  cluster receive_cluster() const {
    auto input = detail::bundle::from_standard_input();
    detail::set_restart_input(input.to_text());
    auto grid = cluster::parse(input.cluster_text, detail::cluster_file_name);
    grid.identity = input.identities[name_];
    return grid;
  }

  int init() {
    auto grid = init_cluster(folder_, nodes_, overwrite{force_});
    std::cout << fmt::format(
        "Wrote {0}, and credentials in {1}.\nStart the nodes with: {2} cluster up --cluster {0}\n",
        grid.file.string(), grid.credentials_folder.string(), self_.name);
    return 0;
  }

  int issue_credentials() {
    auto files = issue_missing_credentials(cluster::load(file_));
    for (const auto& file : files) std::cout << "Wrote " << file.string() << '\n';
    if (files.empty()) std::cout << "No credentials are missing.\n";
    return 0;
  }

  int new_client() {
    add_client(cluster::load(file_), name_, folder_, overwrite{force_});
    std::cout << fmt::format("Wrote {}. Give that folder to {} alone.\n", folder_.string(), name_);
    return 0;
  }

  int up() {
    auto grid = cluster::load(file_);
    return show(grid, start_cluster(grid, detail::own_program()));
  }

  int status() {
    auto grid = cluster::load(file_);
    return show(grid, cluster_status(grid));
  }

  int down() {
    auto nodes = stop_cluster(cluster::load(file_), detail::own_program());
    for (const auto& x : nodes) {
      std::cout << x.name
                << (x.failure.empty() ? std::string{detail::is_stopped}
                                      : " may still be running: " + x.failure)
                << '\n';
    }
    return status_of(nodes);
  }

  int show(const cluster& grid, const std::vector<node_status>& nodes) const {
    std::cout << (format_ == "json" ? detail::status_json : detail::status_table)(grid, nodes);
    for (const auto& x : nodes) {
      if (x.failure.empty() && x.program != detail::signature_of(self_))
        std::cerr << fmt::format("{}: node {} runs {}, and refuses this program's jobs\n", self_.name, x.name,
                                 x.program);
    }
    return status_of(nodes);
  }

  static int status_of(const std::vector<node_status>& nodes) {
    bool is_well = std::all_of(nodes.begin(), nodes.end(), [](const auto& x) { return x.failure.empty(); });
    return is_well ? 0 : some_nodes_failed;
  }

  const program& self_;
  CLI::App app_;
  std::function<int()> action_;
  fs::path file_;
  fs::path folder_;
  fs::path credentials_;
  std::string name_;
  std::vector<std::string> nodes_;
  std::string format_;
  std::string mark_to_kill_;
  bool force_ = false;
  bool nice_ = false;
  bool launched_ = false;
};

}  // namespace

std::optional<int> run_cluster_command(const program& self, int argc, char** argv) {
  std::string_view command = argc > 1 ? argv[1] : "";
  try {
    if (command == detail::local_node_command) return detail::run_local_node(self);
    if (command == detail::slurm_node_command) detail::run_slurm_node(self);
    if (command == "node" || command == "cluster") return command_line{self}.run(argc, argv);
    return {};
  } catch (const std::exception& error) {
    std::cerr << self.name << ": " << error.what() << '\n';
    return bad_usage;
  }
}

}  // namespace grp
