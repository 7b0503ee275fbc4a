use std::{fmt, str::FromStr};

use burn::tensor::Device;

use crate::{Error, Result};

/// Where networks run. As text it is `cpu`, `gpu`, `gpu:N` or `ndarray`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceName {
    /// Burn's Flex with our own kernels, on all cores.
    #[default]
    Cpu,
    /// The GPU that wgpu prefers, through Vulkan, Metal or DirectX. It needs the Cargo feature `gpu`.
    Gpu,
    /// One of several GPUs, counted from 0 in the order of their PCI addresses. A process can use only one.
    NumberedGpu(usize),
    /// Burn's ndarray: slow, an independent check. It needs the Cargo feature `ndarray`.
    Ndarray,
}

impl FromStr for DeviceName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lower = text.trim().to_lowercase();
        let number = lower.strip_prefix("gpu:").and_then(|number| number.trim().parse().ok());
        match (lower.as_str(), number) {
            (_, Some(number)) => Ok(Self::NumberedGpu(number)),
            ("cpu", _) => Ok(Self::Cpu),
            ("gpu", _) => Ok(Self::Gpu),
            ("ndarray", _) => Ok(Self::Ndarray),
            _ => Err(Error::input(format!("a device is cpu, gpu, one such as gpu:0, or ndarray, not `{text}`"))),
        }
    }
}

impl fmt::Display for DeviceName {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Cpu => formatter.write_str("cpu"),
            Self::Gpu => formatter.write_str("gpu"),
            Self::NumberedGpu(number) => write!(formatter, "gpu:{number}"),
            Self::Ndarray => formatter.write_str("ndarray"),
        }
    }
}

impl DeviceName {
    pub(crate) fn open(self) -> Result<Device> {
        match self {
            Self::Cpu => Ok(Device::flex()),
            Self::Gpu => gpu(None),
            Self::NumberedGpu(number) => gpu(Some(number)),
            Self::Ndarray => ndarray(),
        }
    }
}

#[cfg(feature = "gpu-untuned")]
use super::gpu::adapter::open as gpu;

#[cfg(not(feature = "gpu-untuned"))]
fn gpu(_: Option<usize>) -> Result<Device> {
    Err(Error::input(
        "this build has no GPU: install a released wheel, or build with `cargo build --release --features gpu`",
    ))
}

#[cfg(feature = "ndarray")]
#[expect(deprecated, reason = "an independent implementation is what makes it a check")]
fn ndarray() -> Result<Device> {
    Ok(Device::ndarray())
}

#[cfg(not(feature = "ndarray"))]
fn ndarray() -> Result<Device> {
    Err(Error::input("this build has no ndarray: build with `cargo build --release --features ndarray`"))
}
