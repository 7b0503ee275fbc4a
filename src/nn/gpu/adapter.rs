//! Which GPU the process uses. All our buffers are on that one.

use std::sync::OnceLock;

use burn::backend::DispatchDevice;
use burn::tensor::{Device, DeviceKind, DeviceType};

use crate::{Error, Result};

static CHOSEN: OnceLock<Device> = OnceLock::new();

fn chosen() -> &'static Device {
    CHOSEN.get_or_init(|| Device::wgpu(DeviceKind::DefaultDevice))
}

pub fn is_gpu(device: &Device) -> bool {
    CHOSEN.get() == Some(device)
}

pub fn for_kernels() -> &'static burn::cubecl::Device {
    let DispatchDevice::Cube(device) = chosen().as_dispatch() else { unreachable!("wgpu is one of CubeCL's runtimes") };
    device
}

/// Without a number, the GPU that is open already, or else the one that wgpu prefers.
pub fn open(number: Option<usize>) -> Result<Device> {
    let all: Vec<Device> = Device::enumerate(DeviceType::Wgpu).into_vec();
    if all.is_empty() {
        return Err(Error::failure(
            "wgpu found no GPU: install its Vulkan, Metal or DirectX driver, or use `--device cpu`",
        ));
    }
    if let Some(number) = number {
        let gpus = in_order(all);
        let Some(wanted) = gpus.get(number) else {
            return Err(Error::input(format!("there is no gpu:{number}: wgpu found {}, counted from 0", gpus.len())));
        };
        // The one that wgpu prefers goes by another name than its number.
        let open = CHOSEN.get_or_init(|| wanted.clone());
        if open != wanted && open.identity() != wanted.identity() {
            return Err(Error::input(format!("this process uses another GPU already, so it cannot use gpu:{number}")));
        }
    }
    match chosen().identity() {
        Some(adapter) if adapter.physical.is_none() => {
            tracing::warn!("`{}` is a software adapter, far slower than `--device cpu`", adapter.name);
        }
        Some(adapter) => tracing::info!("using {}", adapter.name),
        None => {}
    }
    Ok(chosen().clone())
}

/// The discrete GPUs, if there are any, as `nvidia-smi` and Ray count them. Vulkan has an order of its own.
fn in_order(all: Vec<Device>) -> Vec<Device> {
    let discrete = (0..all.len()).map(|index| Device::wgpu(DeviceKind::DiscreteGpu(index)));
    let mut gpus: Vec<Device> = discrete.filter(|device| all.contains(device)).collect();
    if gpus.is_empty() {
        return all;
    }
    gpus.sort_by_cached_key(|device| Some(device.identity()?.physical?.pci_address?.to_string()));
    gpus
}
