#version 460
#extension GL_EXT_mesh_shader : require
layout(location = 0) perprimitiveEXT flat in int value;
layout(location = 0) out int colour;
void main() { colour = value; }
