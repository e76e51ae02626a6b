find_package(CAF REQUIRED COMPONENTS core io)
find_package(OpenSSL 3 REQUIRED)

grp_add_library(groups
  actor/group_actor.cpp
  call/call.cpp
  call/dispatcher.cpp
  call/ledger.cpp
  call/outbox.cpp
  call/roster.cpp
  cluster/addresses.cpp
  cluster/cluster_file.cpp
  cluster/files.cpp
  cluster/topology.cpp
  commands/commands.cpp
  commands/reports.cpp
  crew/crew.cpp
  crew/recruiter.cpp
  daemon/daemon.cpp
  daemon/greeting.cpp
  daemon/process.cpp
  daemon/session.cpp
  daemon/survey.cpp
  launch/bundle.cpp
  launch/child_process.cpp
  launch/local_nodes.cpp
  launch/slurm.cpp
  launch/ssh.cpp
  link/basp_bridge.cpp
  link/credentials.cpp
  link/link_hub.cpp
  node/agent.cpp
  node/node.cpp
  node/workplace.cpp
  policy/error.cpp
  policy/mapping.cpp
  policy/rule.cpp
  relay/datagrams.cpp
  relay/inbound.cpp
  relay/outbound.cpp
  relay/relay.cpp
  wire/parcel.cpp
  wire/splice.cpp)
target_link_libraries(grp_groups PUBLIC CAF::core grp::multicast
                                 PRIVATE CAF::io OpenSSL::SSL Threads::Threads fmt::fmt ${GRP_LZ4_LIBRARY}
                                         ${GRP_XXHASH_LIBRARY})
# None of these is timed, and the parsers that they include are slow to optimise.
set_source_files_properties(cluster/cluster_file.cpp commands/commands.cpp commands/reports.cpp
                            PROPERTIES COMPILE_OPTIONS -O0)
