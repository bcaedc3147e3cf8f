float4 main(uint index : SV_VertexID, out float2 uv : TEXCOORD0) : SV_Position {
  uv = float2(index == 1 ? 2 : 0, index == 2 ? 2 : 0);
  return float4(uv * 2 - 1, 0, 1);
}
