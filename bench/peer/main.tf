# The cluster that eks-install makes, built from the community modules. What they would add beyond it (a KMS key,
# security groups, an OIDC provider, a role for each group) is turned off, so that Terraform has no extra work.

terraform {
  backend "s3" {
    key            = "terraform.tfstate"
    use_lockfile   = true
    use_path_style = true
  }
}

variable "name" { type = string }
variable "region" { type = string }
variable "kubernetes_version" { type = string }
variable "node_wait" { type = string }
variable "viewers" { type = list(string) }
variable "groups" {
  type = list(object({ name = string, instanceTypes = list(string), min = number, max = number, desired = number, labels = map(string) }))
}
variable "addons" {
  type = list(object({ name = string, beforeCompute = bool, identities = list(object({ serviceAccount = string, policyArns = list(string) })) }))
}

provider "aws" {
  region = var.region
}

locals {
  identities = merge([
    for addon in var.addons : { for identity in addon.identities : "${addon.name}/${identity.serviceAccount}" => identity.policyArns }
  ]...)
  identity_policies = merge([
    for key, arns in local.identities : { for arn in arns : "${key}/${arn}" => { role = key, arn = arn } }
  ]...)
}

module "vpc" {
  source = "../terraform-aws-vpc"

  name                = var.name
  cidr                = "10.0.0.0/16"
  azs                 = [for letter in ["a", "b", "c"] : "${var.region}${letter}"]
  private_subnets     = ["10.0.0.0/19", "10.0.32.0/19", "10.0.64.0/19"]
  public_subnets      = ["10.0.96.0/24", "10.0.97.0/24", "10.0.98.0/24"]
  private_subnet_tags = { "kubernetes.io/role/internal-elb" = "1" }
  public_subnet_tags  = { "kubernetes.io/role/elb" = "1" }
  enable_nat_gateway  = true
  single_nat_gateway  = true

  manage_default_network_acl    = false
  manage_default_route_table    = false
  manage_default_security_group = false
}

resource "aws_vpc_endpoint" "s3" {
  vpc_id          = module.vpc.vpc_id
  service_name    = "com.amazonaws.${var.region}.s3"
  route_table_ids = module.vpc.private_route_table_ids
}

resource "aws_iam_role" "node" {
  name = "${var.name}-node"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy_attachment" "node" {
  for_each   = toset(["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryPullOnly"])
  role       = aws_iam_role.node.name
  policy_arn = "arn:aws:iam::aws:policy/${each.key}"
}

resource "aws_iam_role" "addon" {
  for_each    = local.identities
  name_prefix = "${var.name}-addon-"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = ["sts:AssumeRole", "sts:TagSession"], Principal = { Service = "pods.eks.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy_attachment" "addon" {
  for_each   = local.identity_policies
  role       = aws_iam_role.addon[each.value.role].name
  policy_arn = each.value.arn
}

module "eks" {
  source = "../terraform-aws-eks"

  name                    = var.name
  kubernetes_version      = var.kubernetes_version
  vpc_id                  = module.vpc.vpc_id
  subnet_ids              = module.vpc.private_subnets
  authentication_mode     = "API"
  endpoint_public_access  = true
  dataplane_wait_duration = var.node_wait

  create_kms_key               = false
  create_node_security_group   = false
  create_security_group        = false
  enable_auto_mode_custom_tags = false
  enable_irsa                  = false
  encryption_config            = null

  enable_cluster_creator_admin_permissions = true
  access_entries = { for arn in var.viewers : arn => {
    principal_arn = arn
    policy_associations = {
      view = { policy_arn = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy", access_scope = { type = "cluster" } }
    }
  } }

  addons = { for addon in var.addons : addon.name => {
    before_compute = addon.beforeCompute
    most_recent    = false
    pod_identity_association = length(addon.identities) == 0 ? null : [for identity in addon.identities : {
      role_arn        = aws_iam_role.addon["${addon.name}/${identity.serviceAccount}"].arn
      service_account = identity.serviceAccount
    }]
  } }

  eks_managed_node_groups = { for group in var.groups : group.name => {
    instance_types                 = group.instanceTypes
    min_size                       = group.min
    max_size                       = group.max
    desired_size                   = group.desired
    labels                         = group.labels
    create_iam_role                = false
    iam_role_arn                   = aws_iam_role.node.arn
    node_repair_config             = { enabled = true }
    use_latest_ami_release_version = false
    block_device_mappings = {
      root = { device_name = "/dev/xvda", ebs = { encrypted = true, volume_type = "gp3", volume_size = 80 } }
    }
  } }
}
