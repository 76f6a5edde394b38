//! The command line. Upstream's flags are in `options::flags`; here are ours, and the subcommands.

use anyhow::{Context, Result};
use browser_backend::{
    daemon::Detach,
    home::Home,
    options::{BrowserFamily, Choices, flags},
};
use browser_fleet::Settings;
use clap::{ArgMatches, Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};
use forge_mcp::{Family, McpServerBuilder};
use forge_primitives::{ProfileName, Role, SessionSlot, Upstream};

/// A parsed command line.
pub struct Invocation {
    pub command: Option<Command>,
    pub own: OwnFlags,
    /// The parsed command line, from which upstream's flags are read.
    pub matches: ArgMatches,
}

impl Invocation {
    /// Parses this process's arguments, or prints help or an error and exits.
    pub fn parse() -> Self {
        let definition = Self::definition();
        let command = std::env::args_os().skip(1).find_map(|word| definition.find_subcommand(word));
        let definition = match command.map(|command| command.get_name().to_owned()) {
            Some(command) => with_help_for(&command, definition),
            // Copying every flag into every subcommand would leave each agent's process a megabyte larger.
            None => definition.mut_args(|flag| flag.global(false)),
        };
        let matches = definition.get_matches();
        let Cli { command, own } = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        Self { command, own, matches }
    }

    pub fn definition() -> clap::Command {
        Cli::command().next_help_heading("Options of Playwright MCP").args(flags::arguments())
    }

    /// What the fleet needs to know of this process.
    pub fn settings(&self, home: &Home) -> Result<Settings> {
        let choices = Choices {
            matches: &self.matches,
            workspace: std::env::current_dir().context("the working folder is gone")?,
            upstream: self.own.upstream.unwrap_or_default(),
            profile: self.own.profile.clone(),
            profile_is_for_session: matches!(self.command, Some(Command::Session(_))),
        };
        choices.settings(home)
    }

    /// Who this process calls as. `name` and `role` apply unless the flags give others.
    pub fn slot(&self, settings: &Settings, name: Option<&str>, role: Role) -> SessionSlot {
        let given = |text: &Option<String>| text.clone().filter(|text| !text.trim().is_empty());
        let project = given(&self.own.project).unwrap_or_else(|| settings.workspace.display().to_string());
        let role = self.own.role.unwrap_or(role);
        match given(&self.own.slot).or(name.map(str::to_owned)) {
            Some(name) => SessionSlot::named(project, name, role),
            None => SessionSlot::generated(project, role),
        }
    }

    /// A builder with the tools that were asked for.
    pub fn server(&self, settings: &Settings) -> Result<McpServerBuilder> {
        let builder = McpServerBuilder::empty().attach(BrowserFamily::of(settings)?);
        let builder = builder.portable_schemas(self.own.schemas == Schemas::Portable);
        let builder = self.own.families.iter().copied().fold(builder, McpServerBuilder::family);
        Ok(self.own.without_tools.iter().fold(builder, |builder, name| builder.without_tool(name.trim())))
    }
}

/// Every command takes the server's options. Its help lists only those that it is usually given.
fn with_help_for(command: &str, definition: clap::Command) -> clap::Command {
    let listed: &[&str] = match command {
        "call" => &["project", "slot", "role", "profile", "policy", "lean", "headless", "isolated"],
        "session" => &["project", "slot", "role", "profile", "policy", "headless", "isolated"],
        "flow" => &["project", "slot", "profile", "policy", "headless", "isolated"],
        "lend" => &["project", "policy", "cdp-endpoint", "profile-dir-name"],
        "token" => &["project", "slot", "role", "policy"],
        "log" => &["project", "slot"],
        "extension" => &["profile-dir-name"],
        _ => &[],
    };
    let definition = definition.mut_args(|flag| {
        let is_listed = flag.get_long().is_some_and(|name| listed.contains(&name));
        flag.hide(!is_listed).help_heading("Common options")
    });
    if !matches!(command, "call" | "session" | "flow" | "config" | "doctor") {
        return definition;
    }
    let rest = "It also takes the server's other options, which `forge-mcp --help` lists.";
    definition.mut_subcommand(command, |it| it.after_help(rest).mut_subcommands(|it| it.after_help(rest)))
}

/// A browser server for teams of agents, and a drop-in for Playwright MCP. With no command it serves MCP.
#[derive(Parser)]
#[command(name = "forge-mcp", version, args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    own: OwnFlags,
}

#[derive(Args)]
pub struct OwnFlags {
    /// The scope of session names [default: the workspace folder]
    #[arg(long, global = true, env = "FORGE_PROJECT")]
    pub project: Option<String>,
    /// A name under which this agent's tabs can be rejoined [default: generated]
    #[arg(long, global = true, env = "FORGE_SLOT")]
    pub slot: Option<String>,
    /// lead or worker [default: worker]
    #[arg(long, global = true, env = "FORGE_ROLE")]
    pub role: Option<Role>,
    /// The persistent profile to use [default: default]
    #[arg(long, global = true, env = "FORGE_PROFILE")]
    pub profile: Option<ProfileName>,
    /// Further tool families: sessions, instances, actions, flows, debug
    #[arg(long, global = true, env = "FORGE_FAMILIES", value_delimiter = ',')]
    pub families: Vec<Family>,
    /// Run the browsers from this process, with no daemon
    #[arg(long, global = true)]
    pub standalone: bool,
    /// With --port, let no caller in without a token
    #[arg(long, global = true, env = "FORGE_REQUIRE_TOKEN", value_parser = clap::builder::BoolishValueParser::new())]
    pub require_token: bool,
    /// How tool schemas are listed
    #[arg(long, global = true, value_enum, default_value_t)]
    pub schemas: Schemas,
    /// The version of Playwright MCP to stand in for: 0.0.83, 0.0.86 or 0.0.88 [default: 0.0.83]
    #[arg(long, global = true, env = "FORGE_UPSTREAM", value_name = "VERSION")]
    pub upstream: Option<Upstream>,
    /// Tools to hide
    #[arg(long, global = true, value_delimiter = ',', value_name = "TOOLS")]
    pub without_tools: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Schemas {
    /// Exactly as Playwright MCP lists them
    #[default]
    Upstream,
    /// Without the keywords and the objects of arbitrary keys that strict clients reject
    Portable,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run one tool, in a session that lasts between calls
    Call {
        /// Such as click, or browser_click
        tool: String,
        /// Its required arguments in order, and any as KEY=VALUE. Lists and objects are JSON. script takes a file, or - for standard input
        #[arg(allow_negative_numbers = true)]
        arguments: Vec<String>,
    },
    /// Show the daemon, its hosts and its sessions
    Status {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Show what agents have done, and what their pages have sent
    Log(crate::commands::LogCommand),
    /// Save every session and stop the daemon
    Stop,
    /// Run the daemon in the foreground
    Serve {
        /// Which step of leaving the starting process behind this is
        #[arg(long, hide = true, value_enum)]
        detach: Option<Detach>,
    },
    /// Find the browser, try a launch, and say how to mend what is wrong
    Doctor,
    /// Print an MCP client's configuration for this binary, with the flags that you add
    Config { client: crate::commands::Client },
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Install an optional part
    #[command(subcommand)]
    Setup(SetupCommand),
    /// Teach a coding agent to use the browser from a shell
    #[command(subcommand)]
    Skill(crate::commands::SkillCommand),
    /// Manage named sessions
    #[command(subcommand)]
    Session(SessionCommand),
    /// Lend one site's login from your own browser to this project's agents, or take it back
    Lend(crate::commands::LendCommand),
    /// Run or export the flows of this folder
    #[command(subcommand)]
    Flow(crate::commands::FlowCommand),
    /// Open the web page that shows every session, and the agents that wait for a person
    Dashboard {
        /// Only print the link
        #[arg(long)]
        no_open: bool,
    },
    /// Answer agents that wait for a person
    #[command(subcommand)]
    Handoff(HandOffCommand),
    /// Manage the tokens of HTTP callers
    #[command(subcommand)]
    Token(crate::http::TokenCommand),
    /// Manage the secrets that agents may type on their own sites
    #[command(subcommand)]
    Secret(crate::commands::SecretCommand),
    /// Let agents work in your own browser
    #[command(subcommand)]
    Extension(crate::commands::ExtensionCommand),
}

#[derive(Subcommand)]
pub enum SetupCommand {
    /// Install Playwright, for snippets, --init-page, tracing, recording and --engine playwright
    Playwright,
    /// Install axe-core, for the accessibility checks of browser_audit
    Audit,
}

#[derive(Subcommand)]
pub enum SessionCommand {
    /// Create a session. With --isolated it has no profile
    Create {
        name: String,
        /// Start with a copy of this session's login
        #[arg(long, value_name = "SESSION")]
        from: Option<String>,
    },
    /// Open a session again
    Resume {
        name: String,
        /// A page to open in it
        url: Option<String>,
    },
    /// Write a session's state file, and print its path
    Save { name: String },
    /// Close a session, and keep its state
    Close {
        name: String,
        /// Delete the session and its state
        #[arg(long)]
        discard: bool,
    },
    /// List the project's sessions
    List,
    /// Close the sessions that are idle
    Cleanup {
        /// For at least this long [default: the idle timeout]
        #[arg(long)]
        idle_seconds: Option<f64>,
    },
    /// Show the desks, and who sits at each
    Pool,
}

#[derive(Subcommand)]
pub enum HandOffCommand {
    /// List the hand-offs that are waiting
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Answer one
    Answer {
        id: String,
        answer: Answer,
        /// Words for the agent, which feedback needs
        #[arg(required_if_eq("answer", "feedback"))]
        text: Vec<String>,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Answer {
    Done,
    /// Approve a write, and its like for the rest of the session
    Always,
    NotNow,
    Feedback,
}
