"""Prints what the database in the working folder holds, as JSON."""

import json
import sqlite3

QUERIES = {
    "authors": "select * from library_author order by id",
    "books": "select * from library_book order by id",
    "users": "select username, is_staff, last_login is not null as has_logged_in from auth_user order by id",
    "groups": "select name from auth_group order by id",
}

if __name__ == "__main__":
    database = sqlite3.connect("library.sqlite3")
    database.row_factory = sqlite3.Row
    print(json.dumps({name: [dict(row) for row in database.execute(query)] for name, query in QUERIES.items()}))
