package dev.kiln.sim;

import dev.kiln.intel.device.DeviceFeature;
import dev.kiln.intel.device.DeviceInfo;
import java.util.Arrays;

/**
 * The unified return buffer (URB), which passes vertices and patches between stages. Before Xe2 a
 * handle is in units of 64 bytes; on Xe2 it is the byte address of the entry.
 */
public final class Urb {
  private static final int ROW_BYTES = 64;
  private static final int CAPACITY_BYTES = ROW_BYTES << Short.SIZE;

  private final int handleUnit;
  private final AddressMap<int[]> entries = new AddressMap<>();
  private final AddressSpace space = new EntrySpace();
  private int nextAddress = ROW_BYTES;

  Urb(DeviceInfo deviceInfo) {
    handleUnit = deviceInfo.has(DeviceFeature.LSC_URB) ? 1 : ROW_BYTES;
  }

  /**
   * Allocates an entry of {@code dwords} dwords, filled with a poison pattern, and returns its
   * handle.
   */
  public int allocate(int dwords) {
    int address = nextAddress;
    // The guard gap makes a small overrun an error instead of a write to the next entry.
    int next = address + (Math.ceilDiv(dwords * Integer.BYTES, ROW_BYTES) + 4) * ROW_BYTES;
    if (next > CAPACITY_BYTES) {
      throw new SimulationException(
          "an entry of %d dwords exceeds the remaining %d bytes of the URB"
              .formatted(dwords, CAPACITY_BYTES - address));
    }
    nextAddress = next;
    int[] entry = new int[dwords];
    Arrays.setAll(entry, dword -> (int) PoisonPattern.createValue(address + dword));
    entries.put(address, entry);
    return address / handleUnit;
  }

  /** Returns the backing array of the entry with {@code handle}. */
  public int[] entry(int handle) {
    requireHandle(handle);
    return entries.getValue(entries.findFloor(toAddress(handle)));
  }

  /** Frees every entry. */
  public void clear() {
    entries.clear();
    nextAddress = ROW_BYTES;
  }

  void requireHandle(int handle) {
    int entry = entries.findFloor(toAddress(handle));
    if (entry == AddressMap.NOT_FOUND || entries.getStart(entry) != toAddress(handle)) {
      throw new SimulationException("0x%x is not a URB handle".formatted(handle));
    }
  }

  int toAddress(int handle) {
    return Math.clamp((long) handle * handleUnit, 0, Integer.MAX_VALUE);
  }

  /** Returns a byte-addressed view of the entries that supports dword accesses. */
  AddressSpace space() {
    return space;
  }

  private final class EntrySpace implements AddressSpace {
    /**
     * An out-of-bounds read returns poison, because a vector read may extend past the data that a
     * shader uses.
     */
    @Override
    public long read(long address, int bytes) {
      int entry = findEntry(address);
      long dword = (address - entries.getStart(entry)) / Integer.BYTES;
      long value =
          contains(address, bytes)
              ? entries.getValue(entry)[(int) dword]
              : PoisonPattern.createValue(address);
      return BitExtraction.zeroExtend(value, Integer.BYTES);
    }

    @Override
    public void write(long address, int bytes, long value) {
      int entry = findEntry(address);
      long dword = (address - entries.getStart(entry)) / Integer.BYTES;
      if (!contains(address, bytes)) {
        throw new SimulationException(
            "write to dword %d is outside a URB entry of %d dwords"
                .formatted(dword, entries.getValue(entry).length));
      }
      entries.getValue(entry)[(int) dword] = (int) value;
    }

    @Override
    public boolean contains(long address, int bytes) {
      int entry = findEntry(address);
      return address - entries.getStart(entry) + bytes
          <= (long) entries.getValue(entry).length * Integer.BYTES;
    }

    private int findEntry(long address) {
      int entry = address < CAPACITY_BYTES ? entries.findFloor(address) : AddressMap.NOT_FOUND;
      if (entry == AddressMap.NOT_FOUND) {
        throw new SimulationException("URB address 0x%x is outside all entries".formatted(address));
      }
      return entry;
    }
  }
}
