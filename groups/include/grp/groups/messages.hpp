#pragma once

// The messages that every group understands, besides those in its rules:
//
//   (join_atom, member)               -> view   also std::vector<member>, to join in one view
//   (leave_atom, std::string name)    -> view   work that the member has begun still counts
//   (view_atom)                       -> view
//   (subscribe_atom)                            the sender gets a `view` now and after each change
//   (unsubscribe_atom)
//   (stats_atom)                      -> std::vector<member_stats>, former members included
//
// A streamed call sends (partial_atom, std::vector<outcome<T>>) to its caller before it answers.

#include <vector>

#include <caf/atom.hpp>
#include <caf/type_id.hpp>

#include "grp/groups/bytes.hpp"
#include "grp/groups/member.hpp"

// Far above caf::first_custom_type_id, where a program's own block usually begins.
CAF_BEGIN_TYPE_ID_BLOCK(grp_groups, 61000)

CAF_ADD_TYPE_ID(grp_groups, (grp::bytes))
CAF_ADD_TYPE_ID(grp_groups, (grp::member))
CAF_ADD_TYPE_ID(grp_groups, (grp::view))
CAF_ADD_TYPE_ID(grp_groups, (std::vector<grp::bytes>))
CAF_ADD_TYPE_ID(grp_groups, (std::vector<grp::member>))
CAF_ADD_TYPE_ID(grp_groups, (std::vector<grp::member_stats>))

CAF_ADD_ATOM(grp_groups, grp, join_atom, "grp_join")
CAF_ADD_ATOM(grp_groups, grp, leave_atom, "grp_leave")
CAF_ADD_ATOM(grp_groups, grp, view_atom, "grp_view")
CAF_ADD_ATOM(grp_groups, grp, subscribe_atom, "grp_sub")
CAF_ADD_ATOM(grp_groups, grp, unsubscribe_atom, "grp_unsub")
CAF_ADD_ATOM(grp_groups, grp, stats_atom, "grp_stats")
CAF_ADD_ATOM(grp_groups, grp, partial_atom, "grp_part")

CAF_END_TYPE_ID_BLOCK(grp_groups)
