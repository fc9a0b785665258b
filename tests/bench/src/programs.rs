//! The programs that are measured, and what Linux says that they used.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use triage_stand_ins::Launch;

/// The unit of the times in `/proc`, on x86-64 and ARM64.
const TICK: Duration = Duration::from_millis(10);

#[derive(clap::Args)]
pub(crate) struct Python {
    /// A Python that has tests/bench/python/requirements.txt
    #[arg(long, env = "TRIAGE_BENCH_PYTHON")]
    python: PathBuf,
}

impl Python {
    pub(crate) fn script(&self, name: &str) -> Launch {
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("python").join(name);
        Launch::new(&self.python).args([script])
    }
}

/// The agent, in the profile that it is deployed in.
pub(crate) fn agent_binary() -> Result<PathBuf> {
    built("../agent/triage-agent")
}

pub(crate) fn lambda_binary() -> Result<PathBuf> {
    built("triage-lambda")
}

fn built(beside_us: &str) -> Result<PathBuf> {
    let path = std::env::current_exe()?.with_file_name(beside_us);
    ensure!(path.exists(), "{} is not built; use tests/bench/run", path.display());
    Ok(path)
}

/// User and system time so far, over all threads, those that have ended too.
pub(crate) fn cpu_time(process: u32) -> Result<Duration> {
    let stat = about(process, "stat")?;
    // The program's name, in brackets, may hold spaces.
    let (_, fields) = stat.rsplit_once(')').context("no name in /proc/PID/stat")?;
    let times = fields.split_whitespace().skip(11).take(2);
    Ok(TICK * times.map(str::parse::<u32>).sum::<Result<u32, _>>()?)
}

/// The most that was ever resident, in megabytes.
pub(crate) fn peak_memory(process: u32) -> Result<f64> {
    let status = about(process, "status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    Ok(peak.context("the process has ended")?.trim().parse::<f64>()? * 1024.0 / 1e6)
}

fn about(process: u32, file: &str) -> Result<String> {
    let path = format!("/proc/{process}/{file}");
    fs::read_to_string(&path).with_context(|| format!("cannot read {path}; this needs Linux"))
}

pub(crate) fn millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}
