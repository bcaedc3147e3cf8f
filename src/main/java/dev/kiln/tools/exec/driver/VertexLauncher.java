package dev.kiln.tools.exec.driver;

import dev.kiln.elf.VertexElement;
import dev.kiln.elf.VertexState;
import dev.kiln.sim.EuThread;
import dev.kiln.sim.EuThreadGroup;
import dev.kiln.tools.exec.BuiltInVariable;
import dev.kiln.tools.exec.ExecutableShader;
import dev.kiln.tools.exec.ResourceBindings;
import dev.kiln.tools.exec.ShaderExecutionException;
import dev.kiln.tools.exec.Varyings;
import java.util.ArrayList;
import java.util.List;

/**
 * Runs a vertex shader with one vertex per lane. The packed vertex elements are pushed into
 * registers.
 */
final class VertexLauncher implements ExecutableShader.Vertex {
  private static final int HANDLE_REGISTER = 1;

  /** The vertex fetcher stores all four components of each element after these. */
  private static final int MAX_PACKED_ELEMENTS = 32;

  private final LoadedShader shader;
  private final VertexState state;

  VertexLauncher(LoadedShader shader, VertexState state) {
    this.shader = shader;
    this.state = state;
    shader.requirePayloadFits(HANDLE_REGISTER + 1);
  }

  @Override
  public List<Varyings> shade(ResourceBindings bindings, List<Varyings> vertices) {
    List<Varyings> results = new ArrayList<>();
    for (List<Varyings> lanes : shader.partitionIntoThreads(vertices, 1)) {
      var launch = new LaunchState(shader, bindings, DrawParameters.ofDraw(lanes.getFirst(), 1));
      EuThreadGroup group = launch.createThreads(1, lanes.size());
      List<int[]> entries = new ArrayList<>();
      for (int lane = 0; lane < lanes.size(); lane++) {
        int handle = launch.allocateOutputEntry(state.outputs());
        entries.add(launch.getEntry(handle));
        group.thread(0).setDword(HANDLE_REGISTER, lane, handle);
        List<Integer> elementDwords = packElements(lanes.get(lane));
        storeElements(launch.getEntry(handle), elementDwords);
        pushElements(group.thread(0), lane, elementDwords);
      }
      group.run();
      entries.forEach(entry -> results.add(UrbLayout.readFinalVertex(state.outputs(), entry, 0)));
    }
    return results;
  }

  /** The vertex fetcher writes the elements to the entry that the outputs later overwrite. */
  private static void storeElements(int[] entry, List<Integer> dwords) {
    if (dwords.size() > entry.length) {
      throw new ShaderExecutionException(
          "%d vertex element dwords exceed a URB entry of %d dwords"
              .formatted(dwords.size(), entry.length));
    }
    for (int i = 0; i < dwords.size(); i++) {
      entry[i] = dwords.get(i);
    }
  }

  private void pushElements(EuThread thread, int lane, List<Integer> dwords) {
    int first = state.read().offset() * UrbLayout.READ_UNIT_DWORDS;
    int count = Math.min(state.read().length() * UrbLayout.READ_UNIT_DWORDS, dwords.size() - first);
    for (int i = 0; i < count; i++) {
      thread.setDword(shader.getInputRegister() + i, lane, dwords.get(first + i));
    }
  }

  private List<Integer> packElements(Varyings vertex) {
    List<Integer> dwords = new ArrayList<>();
    int elementIndex = 0;
    for (VertexElement element : state.elements()) {
      int[] fetched =
          element.location() == VertexElement.GENERATED
              ? createGeneratedElement(vertex)
              : vertex.getLocation(element.location());
      boolean isPacked = elementIndex++ < MAX_PACKED_ELEMENTS;
      for (int component = 0; component < fetched.length; component++) {
        if (!isPacked || ((element.componentMask() >> component) & 1) != 0) {
          dwords.add(fetched[component]);
        }
      }
    }
    return dwords;
  }

  private static int[] createGeneratedElement(Varyings vertex) {
    return new int[] {
      0,
      0,
      vertex.get(BuiltInVariable.VERTEX_INDEX) - vertex.get(BuiltInVariable.BASE_VERTEX),
      vertex.get(BuiltInVariable.INSTANCE_INDEX) - vertex.get(BuiltInVariable.BASE_INSTANCE)
    };
  }
}
