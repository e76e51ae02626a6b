find_package(CAF REQUIRED COMPONENTS core io)
find_package(OpenSSL 3 REQUIRED)

grp_add_library(groups
  actor/group_actor.cpp
  call/call.cpp
  call/dispatcher.cpp
  call/ledger.cpp
  call/outbox.cpp
  call/roster.cpp
  launch/child_process.cpp
  launch/local_nodes.cpp
  link/basp_bridge.cpp
  link/credentials.cpp
  link/link_hub.cpp
  node/agent.cpp
  node/node.cpp
  policy/error.cpp
  policy/mapping.cpp
  policy/rule.cpp
  relay/inbound.cpp
  relay/outbound.cpp
  relay/relay.cpp
  wire/parcel.cpp
  wire/splice.cpp)
target_link_libraries(grp_groups PUBLIC CAF::core grp::multicast
                                 PRIVATE CAF::io OpenSSL::SSL Threads::Threads fmt::fmt)
