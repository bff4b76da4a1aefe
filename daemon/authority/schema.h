#pragma once

#include "daemon/authority/database.h"

namespace rbc::authority {

/// Whether the database holds nothing yet.
bool is_blank(Database& database);
/// Requires a blank database and an open transaction.
void create_schema(Database& database);
/// Throws std::runtime_error unless it is a store in a format that this build reads.
void check_schema(Database& database);

}  // namespace rbc::authority
