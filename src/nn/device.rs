use burn::tensor::Device;

use crate::{Error, Result};

/// Where networks run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum DeviceName {
    /// Burn's Flex with our own kernels, on all cores
    #[default]
    Cpu,
    /// wgpu: Vulkan, Metal or DirectX (Cargo feature `gpu`)
    Gpu,
    /// Burn's ndarray: slow, an independent check (Cargo feature `ndarray`)
    Ndarray,
}

impl DeviceName {
    pub(crate) fn open(self) -> Result<Device> {
        let (device, feature) = match self {
            Self::Cpu => return Ok(Device::flex()),
            Self::Gpu => (gpu(), "gpu"),
            Self::Ndarray => (ndarray(), "ndarray"),
        };
        device.unwrap_or_else(|| {
            Err(Error::input(format!(
                "this trainer was built without `--device {feature}`; build it with `cargo build --release --features {feature}`"
            )))
        })
    }
}

#[cfg(feature = "gpu-untuned")]
fn gpu() -> Option<Result<Device>> {
    use burn::tensor::{DeviceKind, DeviceType};

    if Device::enumerate(DeviceType::Wgpu).is_empty() {
        return Some(Err(Error::failure(
            "wgpu found no GPU: install its Vulkan, Metal or DirectX driver, or use `--device cpu`",
        )));
    }
    let device = Device::wgpu(DeviceKind::DefaultDevice);
    match device.identity() {
        Some(adapter) if adapter.physical.is_none() => {
            tracing::warn!("`{}` is a software adapter, far slower than `--device cpu`", adapter.name);
        }
        Some(adapter) => tracing::info!("using {}", adapter.name),
        None => {}
    }
    Some(Ok(device))
}

#[cfg(feature = "gpu-untuned")]
pub fn is_gpu(device: &Device) -> bool {
    *device == Device::wgpu(burn::tensor::DeviceKind::DefaultDevice)
}

#[cfg(not(feature = "gpu-untuned"))]
fn gpu() -> Option<Result<Device>> {
    None
}

#[cfg(feature = "ndarray")]
#[expect(deprecated, reason = "an independent implementation is what makes it a check")]
fn ndarray() -> Option<Result<Device>> {
    Some(Ok(Device::ndarray()))
}

#[cfg(not(feature = "ndarray"))]
fn ndarray() -> Option<Result<Device>> {
    None
}
