#[derive(clap::Args)]
pub struct Options {}

pub fn run(_land: &std::path::Path, _options: &Options) -> anyhow::Result<()> {
    anyhow::bail!("this benchmark has not been written")
}
