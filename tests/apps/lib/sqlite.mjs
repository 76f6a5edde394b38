// Reads and changes the SQLite database of a running application, through the `sqlite3` command.

/**
 * @param {(command: string[]) => Promise<string>} run Runs a command as the application's user.
 * @param {string} file
 */
export function sqliteAt(run, file) {
  const execute = statement => run(['sqlite3', '-json', '-cmd', '.timeout 10000', file, statement]);
  return {
    /** @type {(sql: string) => Promise<Record<string, unknown>[]>} */
    query: async sql => JSON.parse((await execute(sql)) || '[]'),
    /** Copies the database, and returns a function that puts the copy back. */
    async checkpoint() {
      await execute(`.backup '${file}.seeded'`);
      return () => execute(`.restore '${file}.seeded'`);
    },
  };
}
