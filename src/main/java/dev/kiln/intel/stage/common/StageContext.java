package dev.kiln.intel.stage.common;

import dev.kiln.intel.abi.MetadataBuilder;
import dev.kiln.intel.mir.SelectionContext;
import dev.kiln.ir.ShaderInfo;
import dev.kiln.ir.build.IrBuilder;
import dev.kiln.state.PipelineState;

/** The state that is shared by the lowerings of all stages. */
public final class StageContext {
  public final SelectionContext selection;
  public final MetadataBuilder metadata;
  public final ShaderInfo info;
  public final IrBuilder builder;
  public final ThreadPayload payload;
  public final UrbMessages urb;
  public final IoUsageAnalysis usage;
  public PipelineState state = PipelineState.DEFAULT;

  public StageContext(SelectionContext selection, MetadataBuilder metadata) {
    this.selection = selection;
    this.metadata = metadata;
    info = selection.shader.info();
    usage = new IoUsageAnalysis(info.resources);
    builder = selection.shader.builder();
    payload = new ThreadPayload(selection, metadata);
    urb = new UrbMessages(selection);
  }
}
