find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_library(GRP_ISAL_LIBRARY isal REQUIRED)
find_library(GRP_LZ4_LIBRARY lz4 REQUIRED)
find_library(GRP_XXHASH_LIBRARY xxhash REQUIRED)

grp_add_library(multicast
  blocks/block_store.cpp
  blocks/parity.cpp
  host/incoming.cpp
  host/intake.cpp
  host/outgoing.cpp
  host/receiver.cpp
  host/sender.cpp
  io/event_loop.cpp
  io/fabric_endpoint.cpp
  io/fabric_links.cpp
  io/interface.cpp
  io/tcp_links.cpp
  io/tcp_listener.cpp
  io/udp_socket.cpp
  payload/block_codec.cpp
  payload/file_destination.cpp
  payload/memory_destination.cpp
  payload/message_log.cpp
  payload/payload_source.cpp
  protocol/congestion_window.cpp
  protocol/lane.cpp
  protocol/multicast_lane.cpp
  protocol/queue_share.cpp
  protocol/receiver_session.cpp
  protocol/repair_head.cpp
  protocol/sender_session.cpp
  protocol/straggler_watch.cpp
  protocol/tree.cpp
  values/endpoint.cpp
  values/key.cpp
  values/names.cpp
  wire/cipher.cpp
  wire/packets.cpp
  wire/secure_wire.cpp)

# libfabric is not linked: io/fabric_endpoint.cpp loads it when a transfer asks for it.
target_link_libraries(grp_multicast PRIVATE OpenSSL::Crypto Threads::Threads ${CMAKE_DL_LIBS}
                                            ${GRP_ISAL_LIBRARY} ${GRP_LZ4_LIBRARY} ${GRP_XXHASH_LIBRARY})
