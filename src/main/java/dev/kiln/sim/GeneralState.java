package dev.kiln.sim;

import dev.kiln.intel.device.DeviceFeature;

/**
 * The address space of 32-bit stateless messages: the lowest 4 GiB of memory, which on Xe-LP
 * includes scratch.
 */
record GeneralState(EuThread thread) implements AddressSpace {
  @Override
  public long read(long address, int bytes) {
    return selectSpace(address).read(address, bytes);
  }

  @Override
  public void write(long address, int bytes, long value) {
    selectSpace(address).write(address, bytes, value);
  }

  @Override
  public boolean contains(long address, int bytes) {
    return selectSpace(address).contains(address, bytes);
  }

  private AddressSpace selectSpace(long address) {
    Device device = thread.group().device();
    boolean scratch =
        !device.deviceInfo().has(DeviceFeature.SCRATCH_SURFACE)
            && address >= EuThread.SCRATCH_ADDRESS;
    return scratch ? thread.scratch() : device.memory().space();
  }
}
